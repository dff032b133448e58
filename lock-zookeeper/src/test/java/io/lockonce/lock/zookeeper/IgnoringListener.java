package io.lockonce.lock.zookeeper;

import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;

/** For tests that drive a backend by hand. */
final class IgnoringListener implements BackendListener {

    @Override
    public void wake(String key) {}

    @Override
    public void lost(Claim claim, String reason) {}
}
