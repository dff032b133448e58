/** Metrics, traces, Actuator and HTTP errors for locks, each where its library is present. */
@NullMarked
package io.lockonce.lock.spring.internal.operations;

import org.jspecify.annotations.NullMarked;
