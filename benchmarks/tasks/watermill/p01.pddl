; One sack, which one pondful grinds.
(define (problem watermill-1)
  (:domain watermill)
  (:objects
    rye - sack)
  (:init
    (stones-free) (= (level) 0) (= (head) 4) (= (brim) 6)
    (waiting rye) (= (grain rye) 3))
  (:goal (and
    (not (flooded)) (milled rye)))
  (:metric minimize (total-time)))
