package io.lockonce.test.server;

import java.util.List;
import java.util.Map;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

/** Runs a server in Docker when its program is not installed and the tests have Testcontainers. */
final class Containers {

    private Containers() {}

    /** Starts the container on a fixed loopback port and returns what stops it. Without Docker, fails the test. */
    static Runnable start(
            String binary, String image, int hostPort, int containerPort, Map<String, String> env, String... command) {
        try {
            Class.forName("org.testcontainers.DockerClientFactory", false, Containers.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(
                    binary + " is not on the PATH. Install it, or add org.testcontainers:testcontainers to run it in"
                            + " Docker.",
                    e);
        }
        return Docker.start(binary, image, hostPort, containerPort, env, command);
    }

    /** A class of its own, so that the fixtures load without Testcontainers. */
    private static final class Docker {

        static Runnable start(
                String binary, String image, int hostPort, int port, Map<String, String> env, String... command) {
            if (!DockerClientFactory.instance().isDockerAvailable()) {
                throw new IllegalStateException(
                        binary + " is not on the PATH, and Docker is not running. Install either.");
            }
            GenericContainer<?> container = new GenericContainer<>(image);
            env.forEach(container::addEnv);
            container.setCommand(command);
            container.addExposedPort(port);
            container.setPortBindings(List.of(Loopback.HOST + ":" + hostPort + ":" + port));
            container.start();
            return container::stop;
        }
    }
}
