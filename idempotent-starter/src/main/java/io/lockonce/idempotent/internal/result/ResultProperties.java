package io.lockonce.idempotent.internal.result;

import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The settings of stored results.
 *
 * @param maxResultSize Largest result that is stored. A duplicate of a call with a larger one gets an error.
 * @param resultPackages Packages, besides the application's own, whose classes a stored result may hold.
 */
@ConfigurationProperties("lockonce.idempotent")
record ResultProperties(
        @DefaultValue("1MB") DataSize maxResultSize,
        @DefaultValue List<String> resultPackages) {}
