; Robots fetch books and laptops for the readers of a library on two floors. Times are in seconds.
(define (domain library)
  (:requirements :typing :durative-actions :numeric-fluents :negative-preconditions :equality)
  (:types place robot thing - object
          desk landing - place
          page technician - robot
          book laptop - thing)
  (:predicates
    (robot_at ?r - robot ?p - place)
    (at ?t - thing ?p - place)
    (holds ?r - robot ?t - thing)
    (empty ?r - robot)
    (handles ?r - robot ?t - thing)
    (aisle ?from ?to - place)
    (lift_at ?p - landing)
    (used ?l - laptop)          ; it still has a reader's files
    (workbench ?p - place)
    (socket_at ?p - place)
    (socket_free))
  (:functions (length ?from ?to - place) (battery ?r - robot))

  (:durative-action drive
    :parameters (?r - robot ?from ?to - place)
    :duration (= ?duration (length ?from ?to))
    :condition (and (at start (robot_at ?r ?from)) (over all (aisle ?from ?to))
                    (at start (>= (battery ?r) (/ (length ?from ?to) 8))))
    :effect (and (at start (not (robot_at ?r ?from))) (at end (robot_at ?r ?to))
                 (at end (decrease (battery ?r) (/ (length ?from ?to) 8)))))

  (:durative-action call_lift
    :parameters (?r - robot ?from ?to - landing)
    :duration (= ?duration 15)
    :condition (and (over all (robot_at ?r ?to)) (at start (lift_at ?from)) (at start (not (= ?from ?to))))
    :effect (and (at start (not (lift_at ?from))) (at end (lift_at ?to))))

  (:durative-action ride_lift
    :parameters (?r - robot ?from ?to - landing)
    :duration (= ?duration 25)
    :condition (and (at start (robot_at ?r ?from)) (at start (lift_at ?from)) (at start (not (= ?from ?to))))
    :effect (and (at start (not (robot_at ?r ?from))) (at start (not (lift_at ?from)))
                 (at end (robot_at ?r ?to)) (at end (lift_at ?to))))

  (:durative-action take
    :parameters (?r - robot ?t - thing ?p - place)
    :duration (= ?duration 10)
    :condition (and (over all (robot_at ?r ?p)) (at start (at ?t ?p)) (at start (empty ?r)) (at start (handles ?r ?t)))
    :effect (and (at start (not (at ?t ?p))) (at start (not (empty ?r))) (at end (holds ?r ?t))))

  (:durative-action leave
    :parameters (?r - robot ?t - thing ?p - place)
    :duration (= ?duration 5)
    :condition (and (over all (robot_at ?r ?p)) (at start (holds ?r ?t)))
    :effect (and (at start (not (holds ?r ?t))) (at end (at ?t ?p)) (at end (empty ?r))))

  (:durative-action wipe
    :parameters (?r - technician ?l - laptop ?p - place)
    :duration (= ?duration 90)
    :condition (and (over all (robot_at ?r ?p)) (at start (workbench ?p)) (over all (holds ?r ?l)) (at start (used ?l)))
    :effect (at end (not (used ?l))))

  (:durative-action recharge
    :parameters (?r - robot ?p - place)
    :duration (= ?duration (- 110 (battery ?r)))
    :condition (and (over all (robot_at ?r ?p)) (at start (socket_at ?p)) (at start (socket_free)))
    :effect (and (at start (not (socket_free))) (at end (socket_free)) (at end (assign (battery ?r) 100)))))
