"""Time a fit in a child process that can be stopped, and score every solver by one objective."""

import multiprocessing
import time
import tracemalloc

import numpy as np

from lcfamily.arrays import as_matrix, dense
from lcfamily.geometry import Kernel

ACCURACY = 1e-4


def best_time(work, seconds=1.0, most=7):
    """The shortest of several runs, or the one run of slow work, and its result."""
    times = []
    while len(times) < most and sum(times) < seconds:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(work, *arguments):
    """The most memory that the work holds at once, beyond what was there."""
    tracemalloc.start()
    work(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def objective(model, X, y, C):
    """½‖w‖² + C Σ hinge, from a fitted model's public attributes."""
    if getattr(model, "kernel", "linear") == "linear":
        w = np.ravel(model.coef_).astype(float)
        return w @ w / 2 + C * np.maximum(1 - y * (X @ w), 0).sum()
    X, beta = as_matrix(X), dense(model.dual_coef_).ravel()
    f = Kernel("rbf", model.gamma).tiles(X, X[model.support_]).times(beta)
    return beta @ f[model.support_] / 2 + C * np.maximum(1 - y * (f + model.intercept_), 0).sum()


def fastest_accurate(ladder, prepare, X, y, C, optimum, cap, objective=objective):
    """The time of the first setting within `ACCURACY` of the optimum, or None if none is by `cap`.

    `prepare` takes a model and X, and gives the features to fit it on. It is timed too.
    """

    def climb(pipe):
        for model in ladder:
            pipe.send("starting")
            start = time.perf_counter()
            model.fit(features := prepare(model, X), y)
            seconds = time.perf_counter() - start
            pipe.send("fitted")
            if objective(model, features, y, C) <= optimum + ACCURACY * abs(optimum):
                if seconds < 1:
                    again = best_time(lambda model=model: model.fit(prepare(model, X), y), 1, 5)
                    seconds = min(seconds, again[0])
                return pipe.send(seconds)
        return pipe.send(None)

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=climb, args=(sender,))
    child.start()
    sender.close()
    try:
        message = receiver.recv()
        while isinstance(message, str):
            if message == "starting" and not receiver.poll(cap):
                return None
            message = receiver.recv()
        return message
    finally:
        child.kill()
        child.join()
