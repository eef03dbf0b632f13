; Two robots with like bodies look after a flat. Each carries one item at a time.
(define (domain home)
  (:requirements :strips :typing :equality :action-costs)
  (:types robot place item - object
          washable food book remote cloth - item
          dish laundry - washable
          cup plate bowl - dish
          towel shirt blanket - laundry
          fruit snack - food)
  (:constants sink washer - place)
  (:predicates
    (furniture ?p - place)
    (stands ?r - robot ?p - place) (hand-free ?r - robot) (holds ?r - robot ?i - item)
    (at ?i - item ?p - place) (dirty ?w - washable) (wiped ?p - place))
  (:functions (distance ?from ?to - place) (total-cost))

  (:action move
    :parameters (?r - robot ?from ?to - place)
    :precondition (and (stands ?r ?from) (furniture ?to) (not (= ?from ?to)))
    :effect (and (stands ?r ?to) (not (stands ?r ?from))
                 (increase (total-cost) (distance ?from ?to))))

  (:action pick
    :parameters (?r - robot ?i - item ?p - place)
    :precondition (and (stands ?r ?p) (hand-free ?r) (at ?i ?p))
    :effect (and (holds ?r ?i) (not (hand-free ?r)) (not (at ?i ?p))
                 (increase (total-cost) 10)))

  (:action put
    :parameters (?r - robot ?i - item ?p - place)
    :precondition (and (stands ?r ?p) (furniture ?p) (holds ?r ?i))
    :effect (and (at ?i ?p) (hand-free ?r) (not (holds ?r ?i))
                 (increase (total-cost) 10)))

  (:action wash-up
    :parameters (?r - robot ?d - dish)
    :precondition (and (stands ?r sink) (holds ?r ?d) (dirty ?d))
    :effect (and (not (dirty ?d)) (increase (total-cost) 30)))

  (:action launder
    :parameters (?r - robot ?l - laundry)
    :precondition (and (stands ?r washer) (holds ?r ?l) (dirty ?l))
    :effect (and (not (dirty ?l)) (increase (total-cost) 30)))

  (:action wipe
    :parameters (?r - robot ?c - cloth ?p - place)
    :precondition (and (stands ?r ?p) (furniture ?p) (holds ?r ?c))
    :effect (and (wiped ?p) (increase (total-cost) 20))))
