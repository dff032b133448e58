package io.lockonce.compatibility;

import static io.lockonce.compatibility.RecordCase.replayed;

import io.lockonce.compatibility.RecordCase.State;
import java.util.List;
import java.util.stream.Stream;

/** Every kind of record. {@link FixtureCapture} checks that the release itself answers as they say. */
final class RecordCases {

    private static final String OTHER = "99";

    private RecordCases() {}

    static List<RecordCase> all() {
        return Stream.of(results(), responses(), callers(), strategies(), payloads(), unfinished())
                .flatMap(List::stream)
                .toList();
    }

    private static List<RecordCase> results() {
        Request oversized = service("oversized", "A-1");
        return List.of(
                comparesAmount("a record", service("record", "A-1")),
                comparesAmount("a record under a lease", service("leased", "A-1")),
                replayed("a list that is kept for ever", service("list", "A-1")),
                replayed("a generic type", service("generic", "A-1")),
                replayed("a ResponseEntity", service("entity", "A-1")),
                replayed("a result with JSON annotations", service("annotated", "A-1")),
                replayed("a void method", service("void", "A-1")),
                RecordCase.of("a result that was too large", State.COMPLETED, oversized)
                        .answers(oversized, "IdempotencyResultUnavailableException"));
    }

    private static List<RecordCase> responses() {
        Request redirect = Request.to("/handlers/redirect").inSession("s1");
        return List.of(
                comparesAmount(
                        "a text response", handler("client-key").clientKey("k1").by("alice")),
                replayed("a binary response", handler("binary").clientKey("k1").by("alice")),
                comparesAmount(
                        "an asynchronous response",
                        handler("async").clientKey("k1").by("alice")),
                replayed("a redirect", redirect)
                        .withTokenFor("redirect")
                        .answers(Request.to("/thanks").with("order", 7).inSession("s1"), "Thank you"));
    }

    private static List<RecordCase> callers() {
        Request user = unknownUser("record", "user");
        Request session = unknownUser("record", "session");
        Request nobody = unknownUser("record", "nobody");
        Request clientKey = handler("client-key").clientKey("k2");
        return List.of(
                replayed("a business key of a user", user.by("alice"))
                        .conflicts(user.by("bob"))
                        .conflicts(user),
                replayed("a business key of a session", session.inSession("s1")).conflicts(session.inSession("s2")),
                replayed("a business key of no user", nobody).conflicts(nobody.by("alice")),
                replayed(
                        "a business key of no user, with credentials",
                        unknownUser("record", "api-key").header("X-Api-Key", "secret")),
                replayed("a business key outside a request", unknownUser("job", "订单 7/8")),
                replayed("a client key of a user", clientKey.by("alice")).runs(clientKey.by("bob")),
                replayed("a client key of a session", clientKey.inSession("s1")).runs(clientKey.inSession("s2")),
                comparesAmount("a client key of no user", handler("anonymous").clientKey("k1")),
                comparesAmount("a key of a tenant and a consumer group", template("scoped")));
    }

    private static List<RecordCase> strategies() {
        Request token = handler("token").by("alice");
        Request submit = handler("submit").by("alice");
        return List.of(
                RecordCase.of("an issued token", State.NOT_CALLED, token)
                        .withTokenFor("token")
                        .answers(token.by("bob"), "IdempotencyKeyException")
                        .runs(token)
                        .replays(token),
                comparesAmount("a used token", token).withTokenFor("token"),
                replayed("a submit", submit).runs(submit.with("amount", OTHER)),
                comparesAmount("the template's business key", template("key"))
                        .answers(operator("look-up", "template", "T-1"), "COMPLETED")
                        .answers(operator("forget", "template", "T-1"), "true")
                        .runs(template("key")),
                comparesAmount("the template's client key", template("client-key")),
                comparesAmount("the template's token", template("token")).withTokenFor("template"),
                replayed("the template's submit", template("submit")));
    }

    /** Several of these pairs differ to a method. A record is still compared by the rules that wrote it. */
    private static List<RecordCase> payloads() {
        Request map = Request.to("/handlers/map").clientKey("k1").by("alice");
        Request file = Request.to("/handlers/file").clientKey("k1").by("alice");
        Request header = handler("header").clientKey("k1").by("alice");
        Request siblings = Request.to("/movements").with("key", "M-1").by("alice");
        Request unrelated = siblings.with("key", "M-2");
        Request values = service("values", "V-1");
        return List.of(
                replayed("a map with a null value", map.json("{\"id\":1,\"amount\":10.5,\"phone\":null}"))
                        .replays(map.json("{\"email\":null,\"amount\":10.50,\"id\":1}"))
                        .conflicts(map.json("{\"id\":1,\"amount\":99,\"phone\":null}")),
                replayed("a file", file.file("jan.csv", "1,2"))
                        .replays(file.file("feb.csv", "1,2"))
                        .conflicts(file.file("jan.csv", "1,3")),
                comparesAmount("a bound header", header.header("X-Account", "A"))
                        .replays(header.header("X-Account", "B")),
                replayed("sibling classes", siblings.with("type", "deposit"))
                        .conflicts(siblings.with("type", "withdrawal")),
                replayed("unrelated classes with the same fields", unrelated.with("type", "credit"))
                        .replays(unrelated.with("type", "debit")),
                comparesAmount("values of the JDK", values).replays(values.with("amount", "10.5")),
                comparesAmount("a narrowed payload", service("narrowed", "A-1")));
    }

    private static List<RecordCase> unfinished() {
        Request running = service("leased", "running");
        Request retry = service("retry", "lapsed");
        Request resolved = service("reject", "resolved");
        Request forgotten = service("reject", "forgotten");
        String unknown = "IdempotencyOutcomeUnknownException";
        return List.of(
                RecordCase.of("a running call", State.RUNNING, running)
                        .answers(running, "IdempotencyInProgressException")
                        .answers(operator("look-up", "leased", "running"), "RUNNING"),
                RecordCase.of("a lapsed call under RETRY", State.LAPSED, retry)
                        .conflicts(retry.with("amount", OTHER))
                        .runs(retry)
                        .replays(retry),
                RecordCase.of("a lapsed call under REJECT, which is resolved", State.LAPSED, resolved)
                        .answers(resolved, unknown)
                        .answers(operator("look-up", "reject", "resolved"), "OUTCOME_UNKNOWN")
                        .answers(operator("resolve", "reject", "resolved"), "resolved")
                        .answers(resolved, "Receipt[serial=resolved, amount=10, at=null]")
                        .conflicts(resolved.with("amount", OTHER)),
                RecordCase.of("a lapsed call under REJECT, which is forgotten", State.LAPSED, forgotten)
                        .answers(operator("forget", "reject", "forgotten"), "true")
                        .runs(forgotten)
                        .replays(forgotten));
    }

    private static RecordCase comparesAmount(String name, Request first) {
        return replayed(name, first).conflicts(first.with("amount", OTHER));
    }

    private static Request service(String method, String key) {
        return unknownUser(method, key).by("alice");
    }

    private static Request unknownUser(String method, String key) {
        return Request.to("/service/" + method).with("key", key).with("amount", "10.50");
    }

    private static Request handler(String name) {
        return Request.to("/handlers/" + name).with("amount", "10.50");
    }

    private static Request template(String strategy) {
        return Request.to("/template/" + strategy)
                .with("key", "T-1")
                .with("amount", "10.50")
                .by("alice");
    }

    private static Request operator(String action, String name, String key) {
        return Request.to("/operator/" + action)
                .with("name", name)
                .with("key", key)
                .by("alice");
    }
}
