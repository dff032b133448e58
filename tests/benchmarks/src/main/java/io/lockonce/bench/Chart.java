package io.lockonce.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws cycles a second as bars, each workload on a scale of its own. */
final class Chart {

    private static final int WIDTH = 720;
    private static final int LEFT = 210;
    private static final int LONGEST = 430;
    private static final int LINE = 20;

    private Chart() {}

    static String svg(Map<Group, List<Result>> groups) {
        StringBuilder body = new StringBuilder();
        int y = LINE;
        for (Map.Entry<Group, List<Result>> group : groups.entrySet()) {
            body.append(format(
                    "<text x='10' y='%d' font-weight='bold'>%s: cycles a second</text>",
                    y, group.getKey().title()));
            double most = group.getValue().stream()
                    .mapToDouble(Result::cyclesPerSecond)
                    .max()
                    .orElseThrow();
            for (Result row : group.getValue()) {
                y += LINE;
                long length = Math.round(LONGEST * row.cyclesPerSecond() / most);
                String colour = row.contender() == Contender.LOCKONCE ? "#1565c0" : "#9e9e9e";
                body.append(format(
                                "<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, y, row.contender().label))
                        .append(format(
                                "<rect x='%d' y='%d' width='%d' height='14' fill='%s'/>", LEFT, y - 12, length, colour))
                        .append(format(
                                "<text x='%d' y='%d'>%,.0f</text>", LEFT + length + 6, y, row.cyclesPerSecond()));
            }
            y += 2 * LINE;
        }
        return format(
                        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'"
                                + " font-family='sans-serif' font-size='13'>",
                        WIDTH, y - LINE)
                + "<rect width='100%' height='100%' fill='white'/>\n" + body + "</svg>\n";
    }

    private static String format(String template, Object... values) {
        return String.format(Locale.ROOT, template, values) + "\n";
    }
}
