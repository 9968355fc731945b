; Three sacks.
(define (problem watermill-3)
  (:domain watermill)
  (:objects
    rye oats wheat - sack)
  (:init
    (stones-free) (= (level) 0) (= (head) 4) (= (brim) 6)
    (waiting rye) (= (grain rye) 3)
    (waiting oats) (= (grain oats) 7)
    (waiting wheat) (= (grain wheat) 4))
  (:goal (and
    (not (flooded)) (milled rye) (milled oats) (milled wheat)))
  (:metric minimize (total-time)))
