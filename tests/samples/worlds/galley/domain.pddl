; The hob and the basin each hold one pan, and the rack any number. A pan that was cooked in must be scoured.
(define (domain galley)
  (:requirements :strips :typing :equality :negative-preconditions :action-costs)
  (:types robot spot pan)
  (:constants hob basin - spot)
  (:predicates (by ?r - robot ?s - spot) (idle ?r - robot) (grips ?r - robot ?p - pan) (scours ?r - robot)
               (on ?p - pan ?s - spot) (vacant ?s - spot) (roomy ?s - spot) (burnt ?p - pan) (hot ?p - pan))
  (:functions (steps ?from ?to - spot) (total-cost))

  (:action walk
    :parameters (?r - robot ?from ?to - spot)
    :precondition (and (by ?r ?from) (not (= ?from ?to)))
    :effect (and (by ?r ?to) (not (by ?r ?from)) (increase (total-cost) (steps ?from ?to))))

  (:action lift
    :parameters (?r - robot ?p - pan ?s - spot)
    :precondition (and (by ?r ?s) (idle ?r) (on ?p ?s))
    :effect (and (grips ?r ?p) (vacant ?s) (not (idle ?r)) (not (on ?p ?s)) (increase (total-cost) 1)))

  (:action set-down
    :parameters (?r - robot ?p - pan ?s - spot)
    :precondition (and (by ?r ?s) (grips ?r ?p) (or (vacant ?s) (roomy ?s)))
    :effect (and (on ?p ?s) (idle ?r) (not (vacant ?s)) (not (grips ?r ?p)) (increase (total-cost) 1)))

  (:action fry
    :parameters (?r - robot ?p - pan)
    :precondition (and (by ?r hob) (on ?p hob) (not (burnt ?p)))
    :effect (and (hot ?p) (burnt ?p) (increase (total-cost) 4)))

  (:action scour
    :parameters (?r - robot ?p - pan)
    :precondition (and (scours ?r) (by ?r basin) (on ?p basin) (burnt ?p))
    :effect (and (not (burnt ?p)) (increase (total-cost) 3)))

  (:action scrape
    :parameters (?r - robot ?p - pan)
    :precondition (and (grips ?r ?p) (burnt ?p))
    :effect (and (not (burnt ?p)) (increase (total-cost) 30))))
