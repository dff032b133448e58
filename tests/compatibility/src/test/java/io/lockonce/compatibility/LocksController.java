package io.lockonce.compatibility;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.lock.spring.DistributedLock;
import java.time.Duration;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Does the work under a lock, and answers with the fencing token. */
@RestController
class LocksController {

    private final LockTemplate locks;
    private final Fence fence;
    private final Work work;

    LocksController(LockTemplate locks, Fence fence, Work work) {
        this.locks = locks;
        this.fence = fence;
        this.work = work;
    }

    @PostMapping("/lock")
    long lock(
            @RequestParam String backend,
            @RequestParam String key,
            @RequestParam String shape,
            @RequestParam long waitMillis) {
        LockRequest plain = LockRequest.of(key).backend(backend).waitTime(Duration.ofMillis(waitMillis));
        LockRequest request = switch (shape) {
            case "exclusive" -> plain;
            case "read" -> plain.mode(LockMode.READ);
            case "permit" -> plain.permits(2);
            case "segment" -> plain.segments(1_000).segmentBy("用户-7");
            default -> throw new IllegalArgumentException(shape);
        };
        return locks.execute(request, lock -> {
            work.run();
            return lock.fencingToken();
        });
    }

    @PostMapping("/lock/annotated")
    @DistributedLock(name = "invoice", key = "#id", waitTime = "500ms")
    long annotated(@RequestParam long id) {
        work.run();
        return LockHandle.current().fencingToken();
    }

    @PostMapping("/fence")
    @Transactional
    String fence(@RequestParam String key, @RequestParam long token) {
        fence.check(key, token);
        return "passed";
    }
}
