"""The density-induced margin SVM, which Zhang, Cao and Gao (2014) name as related work."""

from typing import ClassVar

from lcfamily import checks
from lcfamily.arrays import Array
from lcfamily.geometry import Data, locality_membership
from lcfamily.methods.svm import SVM


class DMSVM(SVM):
    """minimise  ½‖w‖² + C Σ ξᵢ   subject to  yᵢ(w·xᵢ + b) ≥ densityᵢ − ξᵢ,  ξ ≥ 0.

    The dual is the SVM's with Σ densityᵢ αᵢ for Σ αᵢ. Use it to push the boundary away from dense
    parts of a class. The constraint is the source's. **The density is a reconstruction**: ours is
    (hᵢ / mean of h in its class)^power, hᵢ being the mean heat weight to a row's own neighbours.

    >>> DMSVM().fit([[0], [1], [2], [5], [6], [7]], [0, 0, 0, 1, 1, 1]).predict([[3], [4]])
    array([0, 1])
    """

    n_neighbors: int = 5
    power: float = 0.5

    reconstructed: ClassVar[bool] = True

    def margin(self, data: Data) -> Array:
        power = checks.number("power", self.power, least=0)
        return locality_membership(data, self.n_neighbors) ** power
