package io.lockonce.lock.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A data source that lets a test act between two statements of a backend. */
final class InterceptingDataSource extends DriverManagerDataSource {

    final List<String> sent = new CopyOnWriteArrayList<>();
    private final Queue<Map.Entry<String, Runnable>> steps = new ConcurrentLinkedQueue<>();
    private volatile boolean armed;
    private volatile String refused;

    InterceptingDataSource(String url) {
        super(url);
    }

    /** Runs the action before the first statement that starts so, once the earlier actions have run. */
    InterceptingDataSource before(String start, Runnable action) {
        steps.add(Map.entry(start, action));
        return this;
    }

    /** Fails every statement that starts so, as a proxy does with SQL that it cannot parse. */
    InterceptingDataSource refusing(String start) {
        refused = start;
        return this;
    }

    /** Lets the actions run from now on. The statements of start-up come before that. */
    void arm() {
        armed = true;
    }

    boolean ranEveryAction() {
        return steps.isEmpty();
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection real = super.getConnection();
        return (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")) {
                        sending((String) arguments[0]);
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }

    private void sending(String sql) throws SQLException {
        if (refused != null && sql.startsWith(refused)) {
            throw new SQLException("Unsupported statement");
        }
        sent.add(sql);
        Map.Entry<String, Runnable> next = steps.peek();
        if (armed && next != null && sql.startsWith(next.getKey())) {
            steps.remove().getValue().run();
        }
    }
}
