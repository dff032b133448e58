/** Internal. Offers the etcd backend to the Spring Boot starter. */
@NullMarked
package io.lockonce.lock.etcd.spring;

import org.jspecify.annotations.NullMarked;
