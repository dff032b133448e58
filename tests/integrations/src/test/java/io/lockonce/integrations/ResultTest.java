package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.core.metadata.IPage;
import com.baomidou.mybatisplus.core.metadata.OrderItem;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.protobuf.Struct;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.UnknownOutcome;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.Currency;
import java.util.Date;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.Builder;
import lombok.Data;
import lombok.Value;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.json.JsonMapper;

/** A duplicate gets the classes and values that the first caller got. */
class ResultTest {

    @AutoClose
    private static final App APP = App.of(Results.class).start();

    private final Results results = APP.bean(Results.class);

    static class Result {
        String reference = "r-1";

        public boolean approved() {
            return true;
        }
    }

    static class Declined extends Result {
        @Override
        public boolean approved() {
            return false;
        }
    }

    sealed interface Shipment {}

    record Sent(String parcel) implements Shipment {}

    record Held(String parcel) implements Shipment {}

    static class Masking extends ValueSerializer<String> {
        @Override
        public void serialize(String phone, JsonGenerator out, SerializationContext context) {
            out.writeString(phone.substring(0, 3) + "****" + phone.substring(7));
        }
    }

    @Data
    static class Customer {
        @JsonProperty(access = JsonProperty.Access.READ_ONLY)
        private Long id = 7L;

        @JsonSerialize(using = Masking.class)
        private String phone = "15812348888";

        @JsonFormat(pattern = "yyyy-MM-dd")
        private Date born =
                Date.from(OffsetDateTime.parse("2000-01-02T00:00+08:00").toInstant());

        @JsonIgnore
        private String note;
    }

    @Value
    @Builder
    static class Invoice {
        String number;
        BigDecimal total;
    }

    @Value(staticConstructor = "of")
    static class Money {
        long cents;
        Currency currency;
    }

    record Envelope<T>(int code, T data) {}

    static class Results {
        @Idempotent(name = "object", key = "#key", payload = "#key")
        public Object object(String key, Supplier<?> work) {
            return work.get();
        }

        @Idempotent(name = "result", key = "#key", payload = "#key")
        public Result result(String key, Supplier<Result> work) {
            return work.get();
        }

        @Idempotent(name = "list", key = "#key", payload = "#key")
        public List<Result> list(String key, Supplier<List<Result>> work) {
            return work.get();
        }

        @Idempotent(name = "map", key = "#key", payload = "#key")
        public Map<String, Object> map(String key, Supplier<Map<String, Object>> work) {
            return work.get();
        }

        @Idempotent(name = "customer", key = "#key", payload = "#key")
        public Customer customer(String key, Supplier<Customer> work) {
            return work.get();
        }

        @Idempotent(name = "page", key = "#key", payload = "#key")
        public Page<Invoice> page(String key, Supplier<Page<Invoice>> work) {
            return work.get();
        }

        @Idempotent(name = "myBatisPage", key = "#key", payload = "#key")
        public IPage<Money> myBatisPage(String key, Supplier<IPage<Money>> work) {
            return work.get();
        }

        @Idempotent(name = "shipment", key = "#key", payload = "#key")
        public Shipment shipment(String key, Supplier<Shipment> work) {
            return work.get();
        }

        @Idempotent(name = "message", key = "#key", payload = "#key")
        public Struct message(String key, Supplier<Struct> work) {
            return work.get();
        }

        @Idempotent(name = "envelope", key = "#key", payload = "#key")
        public Envelope<?> envelope(String key, Supplier<Envelope<?>> work) {
            return work.get();
        }

        @Idempotent(
                name = "charge",
                key = "#key",
                payload = "#key",
                onUnknownOutcome = UnknownOutcome.REJECT,
                transactional = false)
        public ResponseEntity<Result> charge(String key, Supplier<ResponseEntity<Result>> work) {
            return work.get();
        }
    }

    /** Returns what a duplicate gets. */
    private static <T> T replay(BiFunction<String, Supplier<T>, T> method, T value) {
        String key = Runs.newKey();
        assertThat(method.apply(key, () -> value)).isSameAs(value);
        return method.apply(key, () -> {
            throw new AssertionError("It ran again");
        });
    }

    @Test
    void aSubclassStaysOne() {
        assertThat(ResultTest.<Result>replay(results::result, new Declined()).approved())
                .isFalse();
    }

    @Test
    void aSubclassInAListStaysOne() {
        assertThat(replay(results::list, List.of(new Declined(), new Result())))
                .extracting(Result::approved)
                .containsExactly(false, true);
    }

    @Test
    void numbersInAMapKeepTheirClasses() {
        Map<String, Object> map = new HashMap<>(Map.of("id", 5L, "rate", 0.5f, "total", new BigDecimal("1.10")));
        assertThat(replay(results::map, map)).isEqualTo(map);
    }

    @Test
    void aWrappedRowStillIgnoresCase() {
        Map<String, Object> row = new org.springframework.util.LinkedCaseInsensitiveMap<>();
        row.put("AMOUNT", 5);
        assertThat(replay(results::map, Collections.unmodifiableMap(row)).get("amount"))
                .isEqualTo(5);
    }

    @Test
    void jsonAnnotationsPlayNoPart() {
        Customer customer = new Customer();
        customer.setId(8L);
        customer.setNote("hidden");
        assertThat(replay(results::customer, customer)).isEqualTo(customer);
    }

    @Test
    void springDatasPageIsKept() {
        Invoice invoice =
                Invoice.builder().number("7").total(new BigDecimal("9.90")).build();
        Page<Invoice> page = new PageImpl<>(
                List.of(invoice), PageRequest.of(2, 1, Sort.by("number").descending()), 40);
        Page<Invoice> unpaged = Page.empty();

        assertThat(replay(results::page, page)).isEqualTo(page);
        assertThat(replay(results::page, unpaged)).isEqualTo(unpaged);
    }

    @Test
    void myBatisPlussPageIsKept() {
        IPage<Money> page = new com.baomidou.mybatisplus.extension.plugins.pagination.Page<Money>(2, 10, 31)
                .addOrder(OrderItem.desc("cents"))
                .setRecords(List.of(Money.of(5, Currency.getInstance("EUR"))));
        assertThat(replay(results::myBatisPage, page))
                .usingRecursiveComparison()
                .isEqualTo(page);
    }

    @Test
    void aSealedTypeKeepsItsCase() {
        assertThat(ResultTest.<Shipment>replay(results::shipment, new Held("p")))
                .isEqualTo(new Held("p"));
    }

    @Test
    void aProtobufMessageIsKept() {
        Struct message = Struct.newBuilder()
                .putFields(
                        "id",
                        com.google.protobuf.Value.newBuilder().setNumberValue(7).build())
                .build();
        assertThat(replay(results::message, message)).isEqualTo(message);
    }

    static Stream<Object> undeclared() {
        HttpHeaders headers = new HttpHeaders();
        headers.add("Location", "/orders/7");
        return Stream.of(
                new Customer(),
                Money.of(5, Currency.getInstance("JPY")),
                Invoice.builder().number("7").build(),
                new Envelope<>(1, Optional.of(new Sent("p"))),
                new TreeMap<>(Map.of(LocalDate.of(2026, 1, 1), EnumSet.of(DayOfWeek.MONDAY))),
                ZonedDateTime.parse("2026-10-25T02:30+01:00[Europe/Paris]"),
                new JsonMapper().readTree("{\"a\": [1, 2.50, null, \"x\"]}"),
                new ResponseEntity<>(new Sent("p"), headers, 201),
                new HttpEntity<>(5L, headers),
                ProblemDetail.forStatus(402));
    }

    @ParameterizedTest
    @MethodSource("undeclared")
    void objectAndWildcardPlacesKeepTheirValues(Object value) {
        Envelope<?> envelope = new Envelope<>(0, value);

        assertThat(ResultTest.<Object>replay(results::object, value))
                .isEqualTo(value)
                .hasSameClassAs(value);
        assertThat(ResultTest.<Envelope<?>>replay(results::envelope, envelope)).isEqualTo(envelope);
    }

    @Test
    void theTemplateKeepsClassesToo() {
        Result duplicate = ResultTest.<Result>replay(
                (key, work) -> APP.template().execute(IdempotencyRequest.ofKey("pay", key), Result.class, work::get),
                new Declined());
        assertThat(duplicate.approved()).isFalse();
    }

    @Test
    void soDoesAResolvedOutcome() {
        String key = Runs.newKey();
        assertThatThrownBy(() -> results.charge(key, () -> {
                    throw new IllegalStateException("Read timed out");
                }))
                .hasMessage("Read timed out");

        APP.template().resolve(IdempotencyRequest.ofKey("charge", key), new Declined());

        assertThat(results.charge(key, () -> null).getBody()).isInstanceOf(Declined.class);
    }

    @Test
    void aPartThatCannotBeKeptGivesDuplicatesAnError() {
        assertThatThrownBy(() -> ResultTest.<Envelope<?>>replay(results::envelope, new Envelope<>(0, new Thread())))
                .isInstanceOf(IdempotencyResultUnavailableException.class)
                .hasMessageContaining("result.data is a java.lang.Thread");
    }

    static class Threads {
        @Idempotent(name = "start", key = "#key")
        public List<Thread> start(String key) {
            return List.of();
        }
    }

    @Test
    void aTypeThatCanNeverBeKeptFailsStartUp() {
        assertThatThrownBy(() -> App.of(Threads.class).start().close())
                .hasStackTraceContaining("java.lang.Thread, which is not a value or a collection");
    }
}
