/** Internal. Error responses over HTTP. */
@NullMarked
package io.lockonce.support.web;

import org.jspecify.annotations.NullMarked;
