package io.lockonce.samples.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

@RestController
class PaymentCallbackController {

    private final Payments payments;
    private final JsonMapper json;
    private final SecretKeySpec secret;

    PaymentCallbackController(Payments payments, JsonMapper json, @Value("${orders.callback-secret:}") String secret) {
        if (secret.isBlank()) {
            throw new IllegalStateException(
                    "Set orders.callback-secret to the secret that the payment provider signs with.");
        }
        this.payments = payments;
        this.json = json;
        this.secret = new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256");
    }

    /**
     * The annotation is on {@link Payments#book}, not here: a replay skips the annotated method, and would skip the
     * signature check with it.
     */
    @PostMapping(path = "/payment-callbacks", consumes = MediaType.APPLICATION_JSON_VALUE)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void receive(@RequestHeader(name = "X-Signature", defaultValue = "") String signature, @RequestBody byte[] body)
            throws GeneralSecurityException {
        requireSignature(signature, body);
        PaymentNotice notice = parse(body);
        try {
            payments.book(notice);
        } catch (DuplicateKeyException e) {
            // The idempotency record has expired or was deleted, and the unique index stopped a second booking.
            if (!payments.isBooked(notice)) {
                throw new ResponseStatusException(
                        HttpStatus.UNPROCESSABLE_CONTENT, "This payment was booked with another order or amount.", e);
            }
        }
    }

    private void requireSignature(String signature, byte[] body) throws GeneralSecurityException {
        Mac mac = Mac.getInstance(secret.getAlgorithm());
        mac.init(secret);
        String expected = HexFormat.of().formatHex(mac.doFinal(body));
        // In constant time, or the delay would show how much of a guess is right.
        if (!MessageDigest.isEqual(expected.getBytes(UTF_8), signature.getBytes(UTF_8))) {
            throw new ResponseStatusException(
                    HttpStatus.FORBIDDEN, "X-Signature is not the body's HMAC-SHA256 in lower-case hex.");
        }
    }

    private PaymentNotice parse(byte[] body) {
        try {
            return json.readValue(body, PaymentNotice.class);
        } catch (JacksonException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The body is not a payment notice.", e);
        }
    }
}
