/**
 * Internal. Finds the calls that a bean makes on itself, which no proxy sees, by reading its class files.
 *
 * <p>Every method that can be called from outside is simulated: each local and stack slot holds the set of its
 * possible values, such as the bean, an argument, or a lambda that has captured either. A call is followed only
 * if the bean can be reached from its arguments, so an injected reference, which may be the proxy, is left alone.
 * Libraries are not read. What they do with a callback is judged by their names.
 */
@NullMarked
package io.lockonce.support.selfcall;

import org.jspecify.annotations.NullMarked;
