package io.lockonce.test.server;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** A self-signed certificate for the loopback address. */
public final class TestCertificate {

    private TestCertificate() {}

    /** Writes cert.pem and key.pem, and returns the key store that they came from. */
    public static KeyStore writeTo(Path directory) throws Exception {
        Path file = directory.resolve("keys.p12");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", file.toString()));
        command.addAll(
                List.of("-genkeypair -alias server -keyalg EC -dname CN=server -ext san=ip:127.0.0.1 -storepass secret"
                        .split(" ", -1)));
        ChildProcess.start(command).awaitSuccess().close();
        char[] password = "secret".toCharArray();
        KeyStore keys = KeyStore.getInstance(file.toFile(), password);
        write(
                directory.resolve("cert.pem"),
                "CERTIFICATE",
                keys.getCertificate("server").getEncoded());
        write(
                directory.resolve("key.pem"),
                "PRIVATE KEY",
                keys.getKey("server", password).getEncoded());
        return keys;
    }

    private static void write(Path file, String type, byte[] content) throws Exception {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        Files.writeString(file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(type, body, type));
    }
}
