; Two robots with two hands each fetch and put away in a house. Walking costs 20 a metre.
(define (domain two-handed-house)
  (:requirements :strips :typing :equality :action-costs)
  (:types robot hand place thing - object
          furniture - place)
  (:constants dock - place  left right - hand)
  (:predicates
    ; The routines. No action reads these: the scenario's `where` does.
    (used-at ?t - thing ?f - furniture) (kept-at ?t - thing ?f - furniture)
    (stands ?r - robot ?p - place) (empty ?r - robot ?h - hand) (carries ?r - robot ?h - hand ?t - thing)
    (at ?t - thing ?f - furniture))
  (:functions (distance ?from ?to - place) (total-cost))

  (:action walk
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (stands ?r ?from) (not (= ?from ?to)))
    :effect (and (not (stands ?r ?from)) (stands ?r ?to)
                 (increase (total-cost) (distance ?from ?to))))

  (:action take
    :parameters (?r - robot ?t - thing ?f - furniture ?h - hand)
    :precondition (and (stands ?r ?f) (at ?t ?f) (empty ?r ?h))
    :effect (and (not (at ?t ?f)) (not (empty ?r ?h)) (carries ?r ?h ?t)
                 (increase (total-cost) 10)))

  (:action leave
    :parameters (?r - robot ?t - thing ?f - furniture ?h - hand)
    :precondition (and (stands ?r ?f) (carries ?r ?h ?t))
    :effect (and (not (carries ?r ?h ?t)) (empty ?r ?h) (at ?t ?f)
                 (increase (total-cost) 10))))
