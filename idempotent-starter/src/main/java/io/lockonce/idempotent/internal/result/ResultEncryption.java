package io.lockonce.idempotent.internal.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.internal.Keys;
import io.lockonce.support.SetupException;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.security.crypto.encrypt.AesBytesEncryptor;
import org.springframework.security.crypto.keygen.KeyGenerators;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Encrypts stored results with AES-256 in GCM mode, which also detects a wrong key. The stored body is the key's name,
 * a colon, and Base64 of a random 16-byte IV followed by the encrypted text of the whole result.
 */
final class ResultEncryption {

    private static final String PREFIX = "lockonce.idempotent.encryption.";
    private static final String LIBRARY = "org.springframework.security.crypto.encrypt.AesBytesEncryptor";
    private static final String NO_KEY = "none";
    private static final int KEY_BYTES = 32;

    private final Map<String, Cipher> ciphers = new TreeMap<>();
    private final String current;

    /** Throws a {@link SetupException}, which never shows a key, if the settings cannot work. */
    ResultEncryption(Map<String, String> keys, @Nullable String currentKey, @Nullable ClassLoader loader) {
        if (!keys.isEmpty() && !ClassUtils.isPresent(LIBRARY, loader)) {
            throw new SetupException(
                    PREFIX + "keys is set, but its library is missing.",
                    "Add org.springframework.security:spring-security-crypto.");
        }
        keys.forEach((name, key) -> ciphers.put(validName(name), new Cipher(bytesOf(name, key))));
        if (StringUtils.hasText(currentKey)) {
            current = currentKey.strip().toLowerCase(Locale.ROOT);
        } else {
            current = ciphers.isEmpty()
                    ? NO_KEY
                    : ciphers.size() == 1 ? ciphers.keySet().iterator().next() : "";
        }
        if (!current.equals(NO_KEY) && !ciphers.containsKey(current)) {
            throw new SetupException(
                    PREFIX + "current-key does not name one of the keys " + ciphers.keySet() + ".",
                    "Set it to the name of the key in " + PREFIX + "keys that is to encrypt new results.");
        }
    }

    /** Throws if there is no key but some other setting of encryption, since results would silently stay readable. */
    void requireNoMisspeltKey(Environment environment) {
        if (!ciphers.isEmpty()) {
            return;
        }
        Binder.get(environment)
                .bind("lockonce.idempotent.encryption", Bindable.mapOf(String.class, String.class))
                .orElse(Map.of())
                .forEach((name, value) -> {
                    if (StringUtils.hasText(value) && !name.matches("(?i)current.?key")) {
                        throw new SetupException(
                                PREFIX + name + " is not a setting, so results would not be encrypted.",
                                "Give the key a name, as in " + PREFIX + "keys.first.");
                    }
                });
    }

    /** Returns the text to store for the text of a result, which is the same if there is no current key. */
    String encrypt(String text) {
        Cipher cipher = ciphers.get(current);
        if (cipher == null) {
            return text;
        }
        String body = current + ":" + Base64.getEncoder().encodeToString(cipher.encrypt(text.getBytes(UTF_8)));
        return StoredResult.of(StoredResult.Kind.ENCRYPTED, body).text();
    }

    /** Returns the result inside, or the same one if it was stored unencrypted. */
    StoredResult decrypt(StoredResult stored) throws GeneralSecurityException {
        if (stored.kind() != StoredResult.Kind.ENCRYPTED) {
            return stored;
        }
        String[] parts = stored.body().split(":", 2);
        Cipher cipher = ciphers.get(parts[0]);
        String key = "It was encrypted with the key " + Keys.quote(parts[0]);
        if (cipher == null) {
            throw new GeneralSecurityException(key + ", which " + PREFIX + "keys lacks");
        }
        try {
            return StoredResult.parse(
                    new String(cipher.decrypt(Base64.getDecoder().decode(parts[1])), UTF_8));
        } catch (RuntimeException e) {
            throw new GeneralSecurityException(key + ", which has another value now, or it has been altered", e);
        }
    }

    private static String validName(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        if (!lower.matches("[a-z0-9][a-z0-9_-]{0,31}") || lower.equals(NO_KEY)) {
            throw new SetupException(
                    PREFIX + "keys has a name that cannot be used.",
                    "Name each key with up to 32 letters, digits and dashes, such as 2031-01, and not none.");
        }
        return lower;
    }

    private static byte[] bytesOf(String name, String key) {
        String text = key.strip();
        if (text.matches("\\p{XDigit}{" + 2 * KEY_BYTES + "}")) {
            return HexFormat.of().parseHex(text);
        }
        if (text.startsWith("${")) {
            throw new SetupException(
                    PREFIX + "keys." + name + " refers to a variable that is not set.", "Set it to that key.");
        }
        if (!text.matches("[\\w+/-]{43}=?")) {
            throw new SetupException(
                    PREFIX + "keys." + name + " is not 32 bytes in Base64 or hexadecimal.",
                    "Make one with: openssl rand -base64 32");
        }
        return Base64.getUrlDecoder().decode(text.replace('+', '-').replace('/', '_'));
    }

    /** Loaded only where Spring Security Crypto is present. */
    @SuppressWarnings("deprecation") // Its successor is not in Spring Security 6, which Spring Boot 3.5 has.
    private static final class Cipher {

        private final AesBytesEncryptor aes;

        Cipher(byte[] key) {
            aes = new AesBytesEncryptor(
                    new SecretKeySpec(key, "AES"),
                    KeyGenerators.secureRandom(16),
                    AesBytesEncryptor.CipherAlgorithm.GCM);
        }

        byte[] encrypt(byte[] plain) {
            return aes.encrypt(plain);
        }

        byte[] decrypt(byte[] encrypted) {
            return aes.decrypt(encrypted);
        }
    }
}
