; Two carriers supply the lines of a small plant. Neither sets off unless it could still reach the charger afterwards.
(define (domain plant)
  (:requirements :strips :typing :fluents :durative-actions)
  (:types robot waypoint crate)

  (:predicates
    (robot_at ?r - robot ?wp - waypoint)
    (robot_available ?r - robot)
    (gripper_free ?r - robot)
    (carrying ?r - robot ?c - crate)
    (crate_at ?c - crate ?wp - waypoint)
    (connected ?from ?to - waypoint)
    (charger_at ?wp - waypoint))

  (:functions
    (battery ?r - robot)        ; in percent
    (speed ?r - robot)
    (drain ?r - robot)          ; percent a metre
    (distance ?from ?to - waypoint)
    (way_to_charger ?wp - waypoint))

  (:durative-action move
    :parameters (?r - robot ?from ?to - waypoint)
    :duration (= ?duration (/ (distance ?from ?to) (speed ?r)))
    :condition (and
      (at start (robot_available ?r))
      (at start (robot_at ?r ?from))
      (at start (>= (battery ?r) (* (drain ?r) (+ (distance ?from ?to) (way_to_charger ?to)))))
      (over all (connected ?from ?to)))
    :effect (and
      (at start (not (robot_available ?r)))
      (at start (not (robot_at ?r ?from)))
      (at end (robot_at ?r ?to))
      (at end (decrease (battery ?r) (/ (distance ?from ?to) 3)))
      (at end (robot_available ?r))))

  (:durative-action pick
    :parameters (?r - robot ?c - crate ?wp - waypoint)
    :duration (= ?duration 5)
    :condition (and
      (at start (gripper_free ?r))
      (at start (crate_at ?c ?wp))
      (over all (robot_at ?r ?wp)))
    :effect (and
      (at start (not (gripper_free ?r)))
      (at start (not (crate_at ?c ?wp)))
      (at end (carrying ?r ?c))))

  (:durative-action drop
    :parameters (?r - robot ?c - crate ?wp - waypoint)
    :duration (= ?duration 5)
    :condition (and
      (at start (carrying ?r ?c))
      (over all (robot_at ?r ?wp)))
    :effect (and
      (at start (not (carrying ?r ?c)))
      (at end (crate_at ?c ?wp))
      (at end (gripper_free ?r))))

  (:durative-action recharge
    :parameters (?r - robot ?wp - waypoint)
    :duration (= ?duration (+ 4 (/ (- 100 (battery ?r)) 10)))
    :condition (and
      (at start (robot_available ?r))
      (over all (robot_at ?r ?wp))
      (over all (charger_at ?wp)))
    :effect (and
      (at start (not (robot_available ?r)))
      (at end (assign (battery ?r) 100))
      (at end (robot_available ?r)))))
