"""The form in which a job travels to a worker."""

import pickle
import sys
import threading
from dataclasses import replace

import cloudpickle

from lcfamily.study.data import StudyData
from lcfamily.study.job import Job
from lcfamily.study.splitting import Fold

_registry = threading.Lock()


class Parcel:
    """A job that takes the researcher's own `modules` along, as they are in memory.

    A worker that imported them itself could lack them, or hold them as they were before an edit.
    """

    def __init__(self, job: Job, modules: set[str]) -> None:
        self.job, self.modules = job, modules

    def __reduce__(self) -> tuple:
        job = self.job
        with _registry:
            wanted = self.modules - set(cloudpickle.list_registry_pickle_by_value())
            modules = [sys.modules[name] for name in wanted if name in sys.modules]
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            try:
                code = cloudpickle.dumps((job.recipe, job.data.prepare))
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)
        # The arrays stay outside, where joblib can share them between processes.
        data = replace(job.data, prepare=None)
        return _unpacked, (code, data, job.method, job.number, job.fold)


def _unpacked(code: bytes, data: StudyData, method: str, number: int, fold: Fold) -> Parcel:
    recipe, prepare = pickle.loads(code)
    return Parcel(Job(replace(data, prepare=prepare), method, recipe, number, fold), set())
