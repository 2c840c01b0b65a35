"""The package's own solvers for the canonical problem. Importing this loads Numba.

They work in β = y∘α, where the dual is

    maximise  t·β − ½‖Σ βᵢφᵢ‖²   subject to  lower ≤ β ≤ upper,  Σ β = 0 with an intercept

for the targets t = y∘margin. Each is a generator: it yields a solution when it believes that the
gap is reached or it can do no more, and goes on if the certificate disagrees.
"""

from lcfamily.solvers.native.choice import attempts

__all__ = ["attempts"]
