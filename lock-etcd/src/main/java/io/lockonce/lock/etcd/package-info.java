/** The lock backend on etcd. Start with {@link io.lockonce.lock.etcd.EtcdLockBackend}. */
@NullMarked
package io.lockonce.lock.etcd;

import org.jspecify.annotations.NullMarked;
