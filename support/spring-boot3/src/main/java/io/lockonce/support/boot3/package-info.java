/** What must be compiled against Spring Boot 3.5. Not for applications to use. */
@NullMarked
package io.lockonce.support.boot3;

import org.jspecify.annotations.NullMarked;
