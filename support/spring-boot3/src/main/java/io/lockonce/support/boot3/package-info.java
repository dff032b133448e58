/** Internal. What must be compiled against Spring Boot 3.5. */
@NullMarked
package io.lockonce.support.boot3;

import org.jspecify.annotations.NullMarked;
