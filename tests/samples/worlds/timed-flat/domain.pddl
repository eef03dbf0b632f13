; The flat, with durations for its costs and a counter for the hand.
(define (domain flat)
  (:requirements :strips :typing :equality :fluents :durative-actions)
  (:types robot place item - object  dish fruit - item  cup plate - dish)
  (:constants sink - place)
  (:predicates (stands ?r - robot ?p - place) (holds ?r - robot ?i - item) (at ?i - item ?p - place) (dirty ?d - dish))
  (:functions (distance ?from ?to - place) (load ?r - robot))

  (:durative-action move
    :parameters (?r - robot ?from ?to - place)
    :duration (= ?duration (distance ?from ?to))
    :condition (and (at start (stands ?r ?from)) (at start (not (= ?from ?to))))
    :effect (and (at start (not (stands ?r ?from))) (at end (stands ?r ?to))))

  (:durative-action pick
    :parameters (?r - robot ?i - item ?p - place)
    :duration (= ?duration 10)
    :condition (and (over all (stands ?r ?p)) (at start (< (load ?r) 1)) (at start (at ?i ?p)))
    :effect (and (at start (not (at ?i ?p))) (at start (increase (load ?r) 1)) (at end (holds ?r ?i))))

  (:durative-action put
    :parameters (?r - robot ?i - item ?p - place)
    :duration (= ?duration 10)
    :condition (and (over all (stands ?r ?p)) (at start (holds ?r ?i)))
    :effect (and (at start (not (holds ?r ?i))) (at end (at ?i ?p)) (at end (decrease (load ?r) 1))))

  (:durative-action wash-up
    :parameters (?r - robot ?d - dish)
    :duration (= ?duration 30)
    :condition (and (over all (stands ?r sink)) (over all (holds ?r ?d)) (at start (dirty ?d)))
    :effect (at end (not (dirty ?d)))))
