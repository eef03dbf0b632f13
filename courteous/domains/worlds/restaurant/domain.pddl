; A cook, a server and a cleaner share dishes and food. Each has one skill and its own reach.
; A robot acts only while it is working; fetching a colleague to help costs 500.
(define (domain restaurant)
  (:requirements :strips :typing :negative-preconditions :equality :action-costs)
  (:types robot place item - object
          dish food - item
          bowl pan mug - dish)
  (:constants sink pantry - place)
  (:predicates
    ; fixed
    (reaches ?r - robot ?p - place)
    (can-cook ?r - robot) (can-serve ?r - robot) (can-wash ?r - robot)
    (worktop ?p - place) (table ?p - place)
    ; robots
    (working ?r - robot) (stands ?r - robot ?p - place)
    (hand-free ?r - robot) (holds ?r - robot ?i - item)
    ; items
    (at ?i - item ?p - place) (dirty ?d - dish) (used-up ?f - food)
    ; orders
    (cooked ?f - food ?d - dish ?p - place) (served ?f - food ?d - dish ?p - place))
  (:functions (distance ?from ?to - place) (total-cost))

  (:action ask-help
    :parameters (?r - robot)
    :precondition (not (working ?r))
    :effect (and (working ?r) (increase (total-cost) 500)))

  (:action move
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (working ?r) (stands ?r ?from) (not (= ?from ?to)) (reaches ?r ?to))
    :effect (and (stands ?r ?to) (not (stands ?r ?from))
                 (increase (total-cost) (distance ?from ?to))))

  (:action pick
    :parameters (?r - robot ?i - item ?p - place)
    :precondition (and (working ?r) (stands ?r ?p) (reaches ?r ?p) (hand-free ?r) (at ?i ?p))
    :effect (and (holds ?r ?i) (not (hand-free ?r)) (not (at ?i ?p))
                 (increase (total-cost) 10)))

  (:action put
    :parameters (?r - robot ?i - item ?p - place)
    :precondition (and (working ?r) (stands ?r ?p) (reaches ?r ?p) (holds ?r ?i))
    :effect (and (at ?i ?p) (hand-free ?r) (not (holds ?r ?i))
                 (increase (total-cost) 10)))

  (:action heat
    :parameters (?r - robot ?f - food ?d - dish ?p - place)
    :precondition (and (working ?r) (can-cook ?r) (stands ?r ?p) (worktop ?p)
                       (at ?d ?p) (not (dirty ?d)) (holds ?r ?f) (not (used-up ?f)))
    :effect (and (cooked ?f ?d ?p) (used-up ?f) (dirty ?d) (increase (total-cost) 10)))

  (:action serve
    :parameters (?r - robot ?f - food ?d - dish ?p - place)
    :precondition (and (working ?r) (can-serve ?r) (stands ?r ?p) (table ?p)
                       (at ?d ?p) (not (dirty ?d)) (holds ?r ?f) (not (used-up ?f)))
    :effect (and (served ?f ?d ?p) (used-up ?f) (dirty ?d) (increase (total-cost) 10)))

  (:action restock
    :parameters (?r - robot ?f - food)
    :precondition (and (working ?r) (can-serve ?r) (stands ?r pantry) (holds ?r ?f) (used-up ?f))
    :effect (and (not (used-up ?f)) (increase (total-cost) 30)))

  (:action wash
    :parameters (?r - robot ?d - dish)
    :precondition (and (working ?r) (can-wash ?r) (stands ?r sink) (holds ?r ?d) (dirty ?d))
    :effect (and (not (dirty ?d)) (increase (total-cost) 30))))
