/** Internal. Answers lock errors over HTTP. */
@NullMarked
package io.lockonce.lock.spring.internal.web;

import org.jspecify.annotations.NullMarked;
