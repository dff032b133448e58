package io.lockonce.idempotent.internal.result.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ResolvableType;
import org.springframework.util.unit.DataSize;

/** What a record may name, whoever wrote it, and what happens when a class has changed since. */
class StoredClassNameTest {

    private static final String NESTED = StoredClassNameTest.class.getName() + "$";

    private final List<String> loaded = new CopyOnWriteArrayList<>();

    record Receipt(Number total, Object note) {}

    record Unrelated() {}

    static class Account {
        String name;
        int level = 3;
    }

    private GraphCodec codec(Class<?> declared, String... listed) {
        ClassLoader watching = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                loaded.add(name);
                return super.loadClass(name, resolve);
            }
        };
        return new GraphCodecs(List.of(), watching, List.of(), List.of(listed), 1 << 20)
                .create(ResolvableType.forClass(declared), getClass());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#1\njava.lang.ProcessBuilder()\n",
                "#1\njavax.naming.InitialContext()\n",
                "#1\norg.springframework.context.support.FileSystemXmlApplicationContext()\n",
                "#1\ncom.zaxxer.hikari.HikariDataSource[]()\n",
                "#1\n[Lcom.zaxxer.hikari.HikariDataSource;()\n",
                "#1\nunloaded:com.zaxxer.hikari.HikariDataSource(id) 1\n",
                "#1\n@java.lang.System.out()\n",
                "#1\njava.lang.Class() \"com.zaxxer.hikari.HikariDataSource\"\n",
                "#1\njava.util.ArrayList() #2\ncom.zaxxer.hikari.HikariDataSource()\n"
            })
    void aForeignClassIsNotLoaded(String stored) {
        assertThatThrownBy(() -> codec(Object.class).read(stored)).isInstanceOf(UnstorableResultException.class);
        assertThat(loaded).isEmpty();
    }

    @Test
    void anOwnClassIsLoadedOnlyWhereItFits() {
        String stored = "#1\n" + NESTED + "Receipt(total,note) %s\n" + NESTED + "Unrelated()\n";

        assertThatThrownBy(() -> codec(Receipt.class).read(stored.formatted("#2 null")))
                .hasMessageContaining("result.total");
        assertThat(loaded).isEmpty();
        assertThat(codec(Receipt.class).read(stored.formatted("1 #2"))).isEqualTo(new Receipt(1, new Unrelated()));
        assertThat(loaded).containsExactly(NESTED + "Unrelated");
    }

    @Test
    void aListedPackageIsAllowed() {
        Object size = DataSize.ofBytes(5);
        GraphCodec listing = codec(Object.class, "org.springframework.util");

        assertThatThrownBy(() -> codec(Object.class).write(size)).hasMessageContaining("result-packages");
        assertThat(listing.read(listing.write(size))).isEqualTo(size);
    }

    @Test
    void aFieldMayComeOrGoButNotBeRenamed() {
        GraphCodec codec = codec(Account.class);
        String account = "#1\n" + NESTED + "Account";

        assertThat(codec.read(account + "(gone,level,name) #2 5 \"Li\"\nno.Such()\n"))
                .extracting("name", "level")
                .containsExactly("Li", 5);
        assertThat(codec.read(account + "(name) \"Li\"\n"))
                .extracting("name", "level")
                .containsExactly("Li", 3);
        assertThatThrownBy(() -> codec.read(account + "(name,rank) \"Li\" 5\n"))
                .hasMessageContaining("lost and gained");
    }

    @Test
    void aLongChainNeedsNoDeepStack() {
        Receipt chain = null;
        for (int i = 0; i < 30_000; i++) {
            chain = new Receipt(i, chain);
        }
        GraphCodec codec = codec(Receipt.class);
        String stored = codec.write(chain);

        assertThat(codec.write(codec.read(stored))).isEqualTo(stored);
    }
}
