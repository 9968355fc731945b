(define (problem shelves) (:domain library)
  (:objects atlas novel - book  upper lower - shelf  visitor - reader)
  (:init (on atlas upper) (on novel lower) (browsing visitor))
  (:goal (and (on atlas lower) (on novel upper))))
