; Two fitters share their tools. A cart has two slots, and what is on it goes where it goes. Drilling blunts the drill,
; and it takes the whetstone to mend that.
(define (domain workshop)
  (:requirements :adl :action-costs)
  (:types robot bench slots gear - object  tool part - gear)
  (:constants drill whetstone spanner - tool)
  (:predicates (beside ?r - robot ?b - bench) (room ?r - robot ?n - slots) (fewer ?m ?n - slots)
               (aboard ?g - gear ?r - robot) (lies ?g - gear ?b - bench) (deft ?r - robot)
               (blunt) (bored ?p - part) (bolted ?p - part))
  (:functions (way ?from ?to - bench) (total-cost))

  (:action push
    :parameters (?r - robot ?from ?to - bench)
    :precondition (and (beside ?r ?from) (not (= ?from ?to)))
    :effect (and (beside ?r ?to) (not (beside ?r ?from)) (increase (total-cost) (way ?from ?to))))

  (:action stow
    :parameters (?r - robot ?g - gear ?b - bench ?m ?n - slots)
    :precondition (and (beside ?r ?b) (lies ?g ?b) (room ?r ?n) (fewer ?m ?n))
    :effect (and (aboard ?g ?r) (room ?r ?m) (not (lies ?g ?b)) (not (room ?r ?n)) (increase (total-cost) 1)))

  (:action unstow
    :parameters (?r - robot ?g - gear ?b - bench ?m ?n - slots)
    :precondition (and (beside ?r ?b) (aboard ?g ?r) (room ?r ?m) (fewer ?m ?n))
    :effect (and (lies ?g ?b) (room ?r ?n) (not (aboard ?g ?r)) (not (room ?r ?m)) (increase (total-cost) 1)))

  (:action bore
    :parameters (?r - robot ?p - part ?b - bench)
    :precondition (and (beside ?r ?b) (lies ?p ?b) (aboard drill ?r) (not (blunt)))
    :effect (and (bored ?p) (blunt) (increase (total-cost) 5)))

  (:action bolt
    :parameters (?r - robot ?b - bench)
    :precondition (and (beside ?r ?b) (aboard spanner ?r))
    :effect (and (forall (?p - part) (when (lies ?p ?b) (bolted ?p))) (increase (total-cost) 4)))

  (:action hone
    :parameters (?r - robot)
    :precondition (and (deft ?r) (aboard drill ?r) (aboard whetstone ?r))
    :effect (and (not (blunt)) (increase (total-cost) 2)))

  (:action grind
    :parameters (?r - robot)
    :precondition (and (aboard drill ?r) (aboard whetstone ?r))
    :effect (and (not (blunt)) (increase (total-cost) 40))))
