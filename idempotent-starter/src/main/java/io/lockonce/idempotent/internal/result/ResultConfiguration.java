package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.result.graph.GraphCodecs;
import io.lockonce.idempotent.internal.result.graph.ShapeProvider;
import io.lockonce.support.SetupException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** Sets up {@link ResultFormats}. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({
    ResultConfiguration.ResultProperties.class,
    ResultConfiguration.EncryptionProperties.class
})
final class ResultConfiguration {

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

    /**
     * The encryption of stored results.
     *
     * @param keys Keys by name, each 32 bytes in Base64 or hexadecimal. Keep an old one while its records last.
     * @param currentKey Name of the key that encrypts new results, or none. Required with several keys.
     */
    @ConfigurationProperties("lockonce.idempotent.encryption")
    record EncryptionProperties(
            @DefaultValue Map<String, String> keys,
            @Nullable String currentKey) {}

    @Bean
    @ConditionalOnMissingBean
    ResultCodec lockonceResultCodec(ApplicationContext context) {
        return ClassUtils.isPresent("tools.jackson.databind.json.JsonMapper", context.getClassLoader())
                ? new Jackson3Codec()
                : new Jackson2Codec();
    }

    @Bean
    ResultFormats lockonceResultFormats(
            ResultCodec codec,
            ResultProperties properties,
            EncryptionProperties encryption,
            ApplicationContext context) {
        long maxBytes = properties.maxResultSize().toBytes();
        if (maxBytes < 1024 || maxBytes > 256 * 1024 * 1024) {
            throw new SetupException(
                    "The lockonce.idempotent settings cannot work.",
                    "The limit on a result must be from 1KB to 256MB, but is " + maxBytes + " bytes.");
        }
        GraphCodecs graphs = new GraphCodecs(
                context.getBeanProvider(ShapeProvider.class).stream().toList(),
                Objects.requireNonNull(context.getClassLoader()),
                AutoConfigurationPackages.has(context) ? AutoConfigurationPackages.get(context) : List.of(),
                properties.resultPackages().stream()
                        .map(ResultConfiguration::packageName)
                        .toList(),
                (int) maxBytes);
        ResultEncryption keys =
                new ResultEncryption(encryption.keys(), encryption.currentKey(), context.getClassLoader());
        keys.requireNoMisspeltKey(context.getEnvironment());
        return new ResultFormats(codec, graphs, (int) maxBytes, keys);
    }

    private static String packageName(String setting) {
        String name = setting.strip().replaceFirst("\\.\\*{0,2}$", "");
        if (!name.matches("[\\p{L}_][\\p{L}\\d_]*(\\.[\\p{L}\\d_]+)*")) {
            throw new SetupException(
                    "lockonce.idempotent.result-packages lists \"" + setting + "\", which is not a package.",
                    "Write each as com.example.orders, which includes its subpackages.");
        }
        return name;
    }
}
