; Crates stand in piles, one pile to a bay. A forklift takes only the top one.
(define (domain crates)
  (:requirements :strips :typing :equality :action-costs)
  (:types robot bay support - object  crate floor - support)
  (:predicates (parked ?r - robot ?b - bay) (unladen ?r - robot) (lifts ?r - robot ?c - crate)
               (stored ?s - support ?b - bay) (rests ?c - crate ?s - support) (top ?s - support))
  (:functions (aisle ?from ?to - bay) (total-cost))

  (:action roll
    :parameters (?r - robot ?from ?to - bay)
    :precondition (and (parked ?r ?from) (not (= ?from ?to)))
    :effect (and (parked ?r ?to) (not (parked ?r ?from)) (increase (total-cost) (aisle ?from ?to))))

  (:action raise
    :parameters (?r - robot ?c - crate ?s - support ?b - bay)
    :precondition (and (parked ?r ?b) (unladen ?r) (stored ?c ?b) (top ?c) (rests ?c ?s))
    :effect (and (lifts ?r ?c) (top ?s) (not (unladen ?r)) (not (stored ?c ?b)) (not (top ?c)) (not (rests ?c ?s))
                 (increase (total-cost) 3)))

  (:action lower
    :parameters (?r - robot ?c - crate ?s - support ?b - bay)
    :precondition (and (parked ?r ?b) (lifts ?r ?c) (stored ?s ?b) (top ?s))
    :effect (and (unladen ?r) (stored ?c ?b) (top ?c) (rests ?c ?s) (not (lifts ?r ?c)) (not (top ?s))
                 (increase (total-cost) 3))))
