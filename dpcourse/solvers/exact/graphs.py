"""Searches in the graph of a model: which states lead to which."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from dpcourse.model.matrices import keep_rows, row_numbers


def waits(transitions: sparse.csr_array) -> np.ndarray:
    """(A, S) bool: the actions that lead back to their own state, and to no other."""
    n, found = transitions.shape[1], np.diff(transitions.indptr) == 1
    rows = np.flatnonzero(found)
    found[rows] = transitions.indices[transitions.indptr[rows]] == rows % n
    return found.reshape(-1, n)


def sinks(transitions: sparse.csr_array) -> np.ndarray:
    """(S,) bool: the states from which no action leads to another state."""
    empty = np.diff(transitions.indptr).reshape(-1, transitions.shape[1]) == 0
    return (empty | waits(transitions)).all(axis=0)


def backward_graph(transitions: sparse.csr_array, targets: np.ndarray) -> sparse.csr_array:
    """Edges from each state to the states that lead to it, and from a new last node to targets."""
    n = transitions.shape[1]
    flags = np.ones(transitions.nnz, dtype=bool)  # an eighth of the probabilities' bytes to move
    into = sparse.csr_array((flags, transitions.indices, transitions.indptr), transitions.shape)
    into = into.tocsc()
    sources = np.tile(np.arange(n, dtype=np.int32), transitions.shape[0] // n).take(into.indices)
    indices = np.concatenate([sources, np.flatnonzero(targets)], dtype=np.int32)
    starts = np.concatenate([into.indptr, [len(indices)]], dtype=np.int32)
    return sparse.csr_array((np.ones(len(indices)), indices, starts), (n + 1, n + 1))


def distances(transitions: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """The fewest steps from each state to a target, with the best of luck; -1 if there is none."""
    n = len(targets)
    order, parent = csgraph.breadth_first_order(backward_graph(transitions, targets), n)
    # The search meets states level by level, and a level ends with the last one's last child.
    order = order.astype(np.intp)
    last_child = np.bincount(parent.take(order[1:]), minlength=n + 1).take(order).cumsum()
    ends = [0]
    while ends[-1] < len(order) - 1:
        ends.append(last_child.item(ends[-1]))
    steps = np.full(n, -1)
    steps[order[1:]] = np.repeat(np.arange(len(ends) - 1), np.diff(ends))
    return steps


def likely(transitions: sparse.csr_array) -> sparse.csr_array:
    """The moves that an action is meant to make, without its slips."""
    meant = transitions.data > 0.3, transitions.indices.copy(), transitions.indptr.copy()
    graph = sparse.csr_array(meant, transitions.shape)
    graph.eliminate_zeros()
    return graph if graph.nnz >= graph.shape[1] / 2 else transitions


def successors_first(chain: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The states, each after those that it is likely to reach; and each one's place among them."""
    # scipy numbers a strong component after all those that it leads to.
    count, label = csgraph.connected_components(graph := likely(chain), connection="strong")
    member, kept = np.empty(count, dtype=np.intp), np.ones(len(label), dtype=bool)
    member[label] = np.arange(len(label))
    kept[member[np.bincount(label) > 1]] = False  # a cycle has an order once it is cut
    order = np.argsort(csgraph.connected_components(keep_rows(graph, kept), connection="strong")[1])
    place = np.empty(len(order), dtype=np.int32)
    place[order] = np.arange(len(order))
    return order, place


def closed_classes(chain: sparse.csr_array, ending: np.ndarray) -> np.ndarray:
    """For each state that a chain revisits for ever, the number of its class. Otherwise -1."""
    count, label = csgraph.connected_components(chain, connection="strong")
    source = label[row_numbers(chain)]
    leaky = np.zeros(count, dtype=bool)
    leaky[source[source != label[chain.indices]]] = True
    leaky[label[ending > 0]] = True
    return np.where(leaky[label], -1, label)


def can_stay(transitions: sparse.csr_array, usable: np.ndarray) -> np.ndarray:
    """(A, S) bool: the usable actions after which, whatever happens, one can go on using them."""
    usable = usable.copy()
    stuck = ~usable.any(axis=0)
    usable &= (transitions @ stuck.astype(float) == 0).reshape(usable.shape)
    options = usable.sum(axis=0)
    waiting = np.flatnonzero((options == 0) & ~stuck).tolist()
    if not waiting:
        return usable
    # Each newly stuck state spoils the actions that lead to it. Every edge is visited once.
    into, flat, n = keep_rows(transitions, usable).tocsc(), usable.ravel(), usable.shape[1]
    for state in waiting:
        for row in into.indices[into.indptr[state] : into.indptr[state + 1]].tolist():
            if flat[row]:
                flat[row] = False
                options[row % n] -= 1
                if options[row % n] == 0:
                    waiting.append(row % n)
    return flat.reshape(usable.shape)


def end_components(
    transitions: sparse.csr_array, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The largest sets of states in which usable actions can keep one for ever, and reach them all.

    Returns their actions, (A, S) bool, and a number for each state that only its own set shares.
    """
    # A wait joins no states. Left in, it would let each search cut only one state off a chain.
    n, waiting = usable.shape[1], usable & waits(transitions)
    usable = usable & ~waiting
    while (usable := can_stay(transitions, usable)).any():
        edges = keep_rows(transitions, usable)
        rows = row_numbers(edges)
        graph = sparse.csr_array((edges.data, (rows % n, edges.indices)), (n, n))
        _, label = csgraph.connected_components(graph, connection="strong")
        leaving = rows[label[rows % n] != label[edges.indices]]
        if len(leaving) == 0:
            return usable | waiting, label
        usable.flat[leaving] = False
    return waiting, np.arange(n)


def dominators(transitions: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """For each state, the first other state on all its ways to a target; S if there is none.

    This is the dominator tree of the backward graph, found by refining a search tree.
    """
    n = len(targets)
    backward = backward_graph(transitions, targets)
    order, parents = csgraph.breadth_first_order(backward, n)
    forward = backward.T.tocsr()
    rank = dict(zip(order.tolist(), range(len(order)), strict=True))
    gate = np.where(parents < 0, n, parents).tolist()
    onward, starts = forward.indices.tolist(), forward.indptr.tolist()
    before = None
    while gate != before:
        before = gate.copy()
        for s in order[1:].tolist():
            for t in onward[starts[s] : starts[s + 1]]:
                while t in rank and t != gate[s]:  # climb to where the two ways meet
                    if rank[t] > rank[gate[s]]:
                        t = gate[t]
                    else:
                        gate[s] = gate[gate[s]]
    return np.array(gate)


def subtree_spans(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number a tree, whose root is its last node, so that each subtree runs from first to last."""
    root = len(parent) - 1
    tree = sparse.csr_array((np.ones(root), (parent[:root], np.arange(root))), (root + 1,) * 2)
    order = csgraph.breadth_first_order(tree, root, return_predecessors=False)[1:].tolist()
    size, first, free = [1] * (root + 1), [0] * (root + 1), [1] * (root + 1)
    for node in reversed(order):
        size[parent[node]] += size[node]
    for node in order:
        first[node] = free[parent[node]]
        free[parent[node]] += size[node]
        free[node] = first[node] + 1
    return np.array(first), np.array(first) + size - 1
