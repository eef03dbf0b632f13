; The charger stands at the shipping dock, where some tasks end.
(define (problem morning)
  (:domain plant)
  (:objects
    ada bo - robot
    store hall line1 line2 shipping - waypoint
    bolts panels motors - crate)
  (:init
    (robot_at ada store) (robot_available ada) (gripper_free ada)
    (= (battery ada) 55) (= (speed ada) 1) (= (drain ada) 0.4)
    (robot_at bo hall) (robot_available bo) (gripper_free bo)
    (= (battery bo) 80) (= (speed bo) 0.8) (= (drain bo) 0.35)
    (crate_at bolts store) (crate_at panels line1) (crate_at motors line2)
    (charger_at shipping)
    (connected store hall) (connected hall store) (= (distance store hall) 20) (= (distance hall store) 20)
    (connected hall line1) (connected line1 hall) (= (distance hall line1) 14) (= (distance line1 hall) 14)
    (connected hall line2) (connected line2 hall) (= (distance hall line2) 18.5) (= (distance line2 hall) 18.5)
    (connected line1 line2) (connected line2 line1) (= (distance line1 line2) 16) (= (distance line2 line1) 16)
    (connected hall shipping) (connected shipping hall) (= (distance hall shipping) 25) (= (distance shipping hall) 25)
    (= (way_to_charger shipping) 0) (= (way_to_charger hall) 25) (= (way_to_charger store) 45)
    (= (way_to_charger line1) 39) (= (way_to_charger line2) 43.5))
  (:goal (and (crate_at bolts line1) (crate_at motors shipping)))
  (:metric minimize (total-time)))
