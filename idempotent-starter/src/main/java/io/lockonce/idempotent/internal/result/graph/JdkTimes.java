package io.lockonce.idempotent.internal.result.graph;

import static io.lockonce.idempotent.internal.result.graph.ValueShape.text;

import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.TimeZone;
import java.util.function.LongFunction;

/** The JDK's dates and times. None of their forms depends on the JVM's time zone or locale. */
@SuppressWarnings("JavaUtilDate") // The result's choice.
final class JdkTimes {

    private JdkTimes() {}

    static List<Shape> shapes() {
        return List.of(
                text(Instant.class, Instant::parse),
                text(LocalDate.class, LocalDate::parse),
                text(LocalTime.class, LocalTime::parse),
                text(LocalDateTime.class, LocalDateTime::parse),
                text(OffsetDateTime.class, OffsetDateTime::parse),
                text(OffsetTime.class, OffsetTime::parse),
                text(ZonedDateTime.class, ZonedDateTime::parse),
                text(MonthDay.class, MonthDay::parse),
                text(Period.class, Period::parse),
                text(ZoneOffset.class, ZoneOffset::of),
                text(ZoneId.class, ZoneId::of),
                ValueShape.of(
                        Duration.class,
                        (value, out) -> out.addAll(value.getSeconds(), value.getNano()),
                        node -> Duration.ofSeconds(node.number(0), node.integer(1))),
                ValueShape.of(Year.class, (value, out) -> out.add(value.getValue()), node -> Year.of(node.integer(0))),
                ValueShape.of(
                        YearMonth.class,
                        (value, out) -> out.addAll(value.getYear(), value.getMonthValue()),
                        node -> YearMonth.of(node.integer(0), node.integer(1))),
                millis(Date.class, Date::new),
                millis(java.sql.Date.class, java.sql.Date::new),
                millis(java.sql.Time.class, java.sql.Time::new),
                ValueShape.of(
                        Timestamp.class,
                        (value, out) -> out.addAll(value.getTime(), value.getNanos()),
                        JdkTimes::timestamp),
                ValueShape.of(
                        TimeZone.class,
                        (value, out) -> out.add(idOf(value)),
                        node -> TimeZone.getTimeZone(node.text(0))),
                ValueShape.of(GregorianCalendar.class, JdkTimes::writeCalendar, JdkTimes::calendar));
    }

    private static <T extends Date> Shape millis(Class<T> type, LongFunction<T> factory) {
        return ValueShape.of(type, (value, out) -> out.add(value.getTime()), node -> factory.apply(node.number(0)));
    }

    private static Object timestamp(Node node) {
        Timestamp value = new Timestamp(node.number(0));
        value.setNanos(node.integer(1));
        return value;
    }

    private static String idOf(TimeZone zone) {
        if (!TimeZone.getTimeZone(zone.getID()).equals(zone)) {
            throw new UnstorableResultException(
                    "has a time zone with rules of its own", "Use an OffsetDateTime or a ZoneId.");
        }
        return zone.getID();
    }

    private static void writeCalendar(GregorianCalendar value, GraphWriter out) throws Exception {
        out.addAll(
                idOf(value.getTimeZone()),
                value.getGregorianChange().getTime(),
                value.isLenient(),
                value.getFirstDayOfWeek(),
                value.getMinimalDaysInFirstWeek(),
                value.getTimeInMillis());
    }

    private static Object calendar(Node node) {
        GregorianCalendar value = new GregorianCalendar(TimeZone.getTimeZone(node.text(0)));
        value.setGregorianChange(new Date(node.number(1)));
        value.setLenient(node.part(2, Boolean.class));
        value.setFirstDayOfWeek(node.integer(3));
        value.setMinimalDaysInFirstWeek(node.integer(4));
        value.setTimeInMillis(node.number(5));
        return value;
    }
}
