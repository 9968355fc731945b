; Two sacks. The oats need a second pondful.
(define (problem watermill-2)
  (:domain watermill)
  (:objects
    rye oats - sack)
  (:init
    (stones-free) (= (level) 0) (= (head) 4) (= (brim) 6)
    (waiting rye) (= (grain rye) 3)
    (waiting oats) (= (grain oats) 7))
  (:goal (and
    (not (flooded)) (milled rye) (milled oats)))
  (:metric minimize (total-time)))
