/**
 * What both starters need from Spring. Only {@link io.lockonce.support.AdviceOrder}, {@link
 * io.lockonce.support.DirectCall} and {@link io.lockonce.support.SetupException} are API; any release may change the
 * rest.
 */
@NullMarked
package io.lockonce.support;

import org.jspecify.annotations.NullMarked;
