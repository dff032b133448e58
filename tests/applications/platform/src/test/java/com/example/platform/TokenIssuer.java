package com.example.platform;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.UUID;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtEncoder;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;

/** Signs tokens as an identity provider would, with a key that is made for this run. */
final class TokenIssuer {

    static final TokenIssuer INSTANCE = new TokenIssuer();

    private final JwtEncoder encoder;
    private final Path publicKey;

    private TokenIssuer() {
        try {
            RSAKey key = new RSAKeyGenerator(2048).generate();
            encoder = NimbusJwtEncoder.withKeyPair(key.toRSAPublicKey(), key.toRSAPrivateKey())
                    .build();
            publicKey = Files.createTempFile("platform", ".pem");
            publicKey.toFile().deleteOnExit();
            Files.writeString(
                    publicKey,
                    "-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n"
                            .formatted(Base64.getEncoder()
                                    .encodeToString(key.toPublicKey().getEncoded())));
        } catch (JOSEException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    String publicKeyLocation() {
        return publicKey.toUri().toString();
    }

    /** Returns an Authorization header, with a new token each time. */
    String bearer(String user) {
        JwtClaimsSet claims = JwtClaimsSet.builder()
                .id(UUID.randomUUID().toString())
                .subject(user)
                .expiresAt(Instant.now().plusSeconds(3600))
                .build();
        return "Bearer " + encoder.encode(JwtEncoderParameters.from(claims)).getTokenValue();
    }
}
