package io.lockonce.samples.payments;

import java.net.http.HttpClient;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** Calls the payment provider. Replace this with your own provider's client. */
@Component
class ProviderClient {

    record Request(String order, long cents, String card) {}

    enum Status {
        CHARGED,
        DECLINED,
        NONE
    }

    /** What the provider knew of a reference at {@code time}, by its own clock. */
    record Answer(Status status, String charge, Instant time) {}

    private final RestClient http;
    private final boolean takesKeys;
    private final Duration timeLimit;

    ProviderClient(
            @Value("${provider.url}") String url,
            @Value("${provider.takes-keys}") boolean takesKeys,
            @Value("${provider.time-limit}") Duration timeLimit) {
        // This client never repeats a POST by itself, which HttpURLConnection can do.
        JdkClientHttpRequestFactory requests = new JdkClientHttpRequestFactory(
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build());
        requests.setReadTimeout(timeLimit);
        this.http = RestClient.builder().baseUrl(url).requestFactory(requests).build();
        this.takesKeys = takesKeys;
        this.timeLimit = timeLimit;
    }

    boolean takesKeys() {
        return takesKeys;
    }

    /** Returns the charge's id. The provider answers a repeated key with its first answer. */
    String chargeWithKey(Order order, String key) {
        return send(chargeOf(order).header("Idempotency-Key", key));
    }

    /** Returns the charge's id. The provider charges on every request that reaches it by the deadline. */
    String chargeWithDeadline(Order order, String reference, Instant deadline) {
        return send(chargeOf(order).header("Reference", reference).header("Deadline", deadline.toString()));
    }

    /** Rounds down to the millisecond, as Lockonce does with the time when a step began. */
    Instant deadlineFrom(Instant start) {
        return start.truncatedTo(ChronoUnit.MILLIS).plus(timeLimit);
    }

    /** Is empty only if the request has not been charged and never will be. */
    Optional<String> find(String reference, Instant deadline) {
        Answer answer = answerTo(http.get().uri("/charges/{reference}", reference));
        if (answer.status() == Status.NONE && !answer.time().isAfter(deadline)) {
            throw new RestClientException("The request may still be on its way to the provider.");
        }
        return chargeIn(answer);
    }

    private RestClient.RequestBodySpec chargeOf(Order order) {
        return http.post().uri("/charges").body(new Request(order.number(), order.cents(), order.card()));
    }

    private static String send(RestClient.RequestBodySpec charge) {
        return chargeIn(answerTo(charge))
                .orElseThrow(() -> new RestClientException("The request reached the provider after its deadline."));
    }

    private static Answer answerTo(RestClient.RequestHeadersSpec<?> request) {
        return Objects.requireNonNull(request.retrieve().body(Answer.class));
    }

    private static Optional<String> chargeIn(Answer answer) {
        return switch (answer.status()) {
            case CHARGED -> Optional.of(answer.charge());
            case DECLINED -> throw new CardDeclinedException();
            case NONE -> Optional.empty();
        };
    }
}
