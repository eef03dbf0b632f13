; A clinical laboratory on two floors. Doors close behind a robot, shelves fill up, and batteries and kits run down.
(define (domain laboratory)
  (:requirements :typing :adl :numeric-fluents :action-costs)
  (:types robot place thing - object
          courier technician cleaner - robot
          corridor station - place
          bench - station
          tube flask kit - thing)
  (:predicates
    (robot-at ?r - robot ?p - place)
    (at ?t - thing ?s - station)
    (carries ?r - robot ?t - thing)
    (handles ?r - robot ?t - thing)
    (passage ?from ?to - place)
    (doorway ?from ?to - place)
    (unlocked ?from ?to - place)
    (shaft ?from ?to - place)
    (lift-at ?p - place)
    (centrifuge ?s - station) (analyser ?s - station) (autoclave ?s - station)
    (medium-tap ?s - station) (kit-store ?s - station) (charger ?s - station)
    (spun ?t - tube) (analysed ?t - tube)
    (sterile ?f - flask) (filled ?f - flask))
  (:functions
    (metres ?from ?to - place) (drain ?r - robot) (slots ?r - robot) (shelves ?s - station)
    (charge ?r - robot) (cargo ?r - robot) (stored ?s - station) (doses ?k - kit)
    (total-cost))

  (:action drive
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (robot-at ?r ?from) (passage ?from ?to)
                       (>= (charge ?r) (* (drain ?r) (metres ?from ?to))))
    :effect (and (not (robot-at ?r ?from)) (robot-at ?r ?to)
                 (decrease (charge ?r) (* (drain ?r) (metres ?from ?to)))
                 (increase (total-cost) (metres ?from ?to))))

  (:action badge
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (robot-at ?r ?from) (doorway ?from ?to))
    :effect (and (unlocked ?from ?to) (increase (total-cost) 4)))

  (:action enter
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (robot-at ?r ?from) (unlocked ?from ?to) (>= (charge ?r) 0.5))
    :effect (and (not (robot-at ?r ?from)) (robot-at ?r ?to) (not (unlocked ?from ?to))
                 (decrease (charge ?r) 0.5) (increase (total-cost) 3)))

  (:action summon-lift
    :parameters (?r - robot ?here ?there - place)
    :precondition (and (robot-at ?r ?here) (shaft ?here ?there) (lift-at ?there))
    :effect (and (not (lift-at ?there)) (lift-at ?here) (increase (total-cost) 18)))

  (:action take-lift
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (robot-at ?r ?from) (shaft ?from ?to) (lift-at ?from))
    :effect (and (not (robot-at ?r ?from)) (robot-at ?r ?to) (not (lift-at ?from)) (lift-at ?to)
                 (increase (total-cost) 25)))

  (:action collect
    :parameters (?r - robot ?t - thing ?s - station)
    :precondition (and (robot-at ?r ?s) (at ?t ?s) (handles ?r ?t) (< (cargo ?r) (slots ?r)))
    :effect (and (not (at ?t ?s)) (carries ?r ?t) (increase (cargo ?r) 1) (decrease (stored ?s) 1)
                 (increase (total-cost) 5)))

  (:action shelve
    :parameters (?r - robot ?t - thing ?s - station)
    :precondition (and (robot-at ?r ?s) (carries ?r ?t) (< (stored ?s) (shelves ?s)))
    :effect (and (not (carries ?r ?t)) (at ?t ?s) (decrease (cargo ?r) 1) (increase (stored ?s) 1)
                 (increase (total-cost) 5)))

  (:action spin
    :parameters (?r - technician ?t - tube ?s - station)
    :precondition (and (robot-at ?r ?s) (centrifuge ?s) (carries ?r ?t))
    :effect (and (spun ?t) (increase (total-cost) 30)))

  (:action analyse
    :parameters (?r - technician ?t - tube ?k - kit ?s - station)
    :precondition (and (robot-at ?r ?s) (analyser ?s) (carries ?r ?t) (spun ?t) (at ?k ?s) (>= (doses ?k) 1))
    :effect (and (analysed ?t) (decrease (doses ?k) 1) (increase (total-cost) 20)))

  (:action restock
    :parameters (?r - robot ?k - kit ?s - station)
    :precondition (and (robot-at ?r ?s) (kit-store ?s) (carries ?r ?k))
    :effect (and (assign (doses ?k) 12) (increase (total-cost) 10)))

  (:action sterilise
    :parameters (?r - robot ?f - flask ?s - station)
    :precondition (and (robot-at ?r ?s) (autoclave ?s) (carries ?r ?f) (not (filled ?f)))
    :effect (and (sterile ?f) (increase (total-cost) 25)))

  (:action fill
    :parameters (?r - technician ?f - flask ?s - station)
    :precondition (and (robot-at ?r ?s) (medium-tap ?s) (carries ?r ?f) (sterile ?f))
    :effect (and (filled ?f) (increase (total-cost) 8)))

  (:action recharge
    :parameters (?r - robot ?s - station)
    :precondition (and (robot-at ?r ?s) (charger ?s))
    :effect (and (assign (charge ?r) 100) (increase (total-cost) 40))))
