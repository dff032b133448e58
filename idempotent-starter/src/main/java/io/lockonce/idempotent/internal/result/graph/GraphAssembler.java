package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Makes the objects, each after all that it refers to, since constructors and hash codes look at their parts. Objects
 * that refer to each other are found with Tarjan's algorithm, and made together.
 */
final class GraphAssembler {

    private final Deque<Node> path = new ArrayDeque<>(4);
    private final Deque<Node> unbuilt = new ArrayDeque<>(4);
    private int visits;
    private Node current;

    private GraphAssembler(Node root) {
        current = root;
    }

    static Object assemble(Node root) {
        GraphAssembler assembler = new GraphAssembler(root);
        try {
            assembler.walk(root);
        } catch (OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            throw UnstorableResultException.at(assembler.current.path(), "built again", e);
        }
        return root.value();
    }

    private void walk(Node root) throws Throwable {
        enter(root);
        while (!path.isEmpty()) {
            Node node = path.element();
            if (node.nextPart == node.parts.size()) {
                leave(path.pop());
            } else if (node.parts.get(node.nextPart++) instanceof Node part && !part.built) {
                if (part.visit == 0) {
                    enter(part);
                } else {
                    node.lowestVisit = Math.min(node.lowestVisit, part.visit);
                    part.inCycle = true;
                }
            }
        }
    }

    private void enter(Node node) {
        node.visit = ++visits;
        node.lowestVisit = node.visit;
        path.push(node);
        unbuilt.push(node);
    }

    private void leave(Node node) throws Throwable {
        if (node.lowestVisit < node.visit) {
            path.element().lowestVisit = Math.min(path.element().lowestVisit, node.lowestVisit);
        } else if (node.inCycle) {
            List<Node> cycle = new ArrayList<>();
            while (!unbuilt.isEmpty() && unbuilt.element().visit >= node.visit) {
                cycle.add(unbuilt.pop());
            }
            buildCycle(cycle);
        } else {
            build(unbuilt.pop());
            node.shape().verify(node);
        }
    }

    /** Builds in rounds. Each gives the allocated objects the fields that exist, and builds what has all its parts. */
    private void buildCycle(List<Node> cycle) throws Throwable {
        cycle.forEach(node -> node.inCycle = true);
        CycleSchedule schedule = new CycleSchedule(cycle);
        // Allocate ordinary objects first. An empty collection is allocated only if they do not break the cycle.
        allocate(cycle.stream().filter(node -> node.shape().hasIdentity()).toList(), schedule);
        int left = cycle.size();
        while (left > 0) {
            for (Node node : schedule.startRound()) {
                node.shape().assignFields(node);
            }
            int before = left;
            for (Node node = schedule.nextToBuild(); node != null; node = schedule.nextToBuild()) {
                boolean allocated = node.value != null;
                build(node);
                left--;
                if (!allocated) {
                    schedule.nowExists(node);
                }
            }
            if (left == before && !allocate(cycle, schedule)) {
                throw new UnstorableResultException(
                        "is in a cycle of records and unmodifiable collections, none of which can be made first",
                        "Use a class or a modifiable collection for one of them.");
            }
        }
        for (Node node : cycle) {
            current = node;
            node.shape().verify(node);
        }
    }

    /** Tells whether it has allocated any. */
    private boolean allocate(List<Node> nodes, CycleSchedule schedule) throws Throwable {
        boolean any = false;
        for (Node node : nodes) {
            if (node.value == null) {
                current = node;
                node.value = node.shape().allocate(node);
                if (node.value != null) {
                    schedule.nowExists(node);
                    any = true;
                }
            }
        }
        return any;
    }

    private void build(Node node) throws Throwable {
        current = node;
        node.value = node.shape().build(node);
        node.built = true;
    }
}
