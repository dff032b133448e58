/**
 * Writes a Java value as text, field by field, and builds it again. Not API: any release may change it.
 *
 * <p>The text is flat: a line for the value, then a line for each object, which names other objects by their line. So
 * shared objects and cycles need nothing special, no depth can overflow the stack, and writing can stop anywhere.
 *
 * <p>A {@code Shape} knows how one class is taken apart and put together, and a {@code DeclaredType} is the type that a
 * value must fit. {@code GraphWriter} writes; {@code GraphParser}, {@code GraphReader} and {@code GraphAssembler} read.
 * Both sides ask {@code GraphCodec} which shape a name stands for there, so what is written can be read.
 *
 * <p>It is not a library because those that keep classes, such as Kryo, Fory and XStream, reach into the JDK's own
 * classes with {@code --add-opens}, {@code Unsafe} or Java serialization, and do not know declared types or lazy parts.
 */
@NullMarked
package io.lockonce.idempotent.internal.result.graph;

import org.jspecify.annotations.NullMarked;
