package io.lockonce.idempotent.internal.transaction;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the isolation that code asks for when it joins a transaction without an annotation, as with a {@code
 * TransactionTemplate}. Spring does not pass the definition on, so this reads the calling methods: the levels that they
 * set, and the templates in the fields that they use. A level that is not a constant counts as the strictest.
 */
final class IsolationRequests {

    private static final String SPRING_TX = "org/springframework/transaction/";

    private final ConfigurableListableBeanFactory beans;
    private final Map<Site, Integer> levels = new ConcurrentHashMap<>();

    /** The methods of a class that have this name. */
    private record Site(Class<?> type, String method) {}

    IsolationRequests(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Returns the first of the frames whose method asks for more than this level, or null. */
    StackWalker.@Nullable StackFrame firstAbove(int level, List<StackWalker.StackFrame> frames) {
        for (StackWalker.StackFrame frame : frames) {
            // A lambda uses what the method around it has set up.
            String name = frame.getMethodName();
            for (String method : List.of(name, name.replaceAll("^lambda\\$(.+)\\$\\d+$", "$1"))) {
                Site site = new Site(frame.getDeclaringClass(), method);
                if (levels.computeIfAbsent(site, first -> levelOf(first, new HashSet<>())) > level) {
                    return frame;
                }
            }
        }
        return null;
    }

    private int levelOf(Site site, Set<Site> seen) {
        ClassLoader loader = site.type().getClassLoader();
        if (loader == null || site.type().getName().startsWith("org.springframework.") || !seen.add(site)) {
            return TransactionDefinition.ISOLATION_DEFAULT;
        }
        Reader reader = new Reader(site, seen);
        try (InputStream code = loader.getResourceAsStream(site.type().getName().replace('.', '/') + ".class")) {
            // A generated class has no file, and only passes calls on.
            if (code != null) {
                new ClassReader(code).accept(reader, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return reader.level;
    }

    private int levelIn(Field field, Set<Site> seen) {
        ReflectionUtils.makeAccessible(field);
        Stream<Object> values = Modifier.isStatic(field.getModifiers())
                ? Stream.ofNullable(ReflectionUtils.getField(field, null))
                : Stream.of(beans.getSingletonNames())
                        .filter(beans::containsSingleton)
                        .flatMap(name -> Stream.ofNullable(beans.getSingleton(name)))
                        .map(bean -> Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean))
                        .filter(field.getDeclaringClass()::isInstance)
                        .flatMap(bean -> Stream.ofNullable(ReflectionUtils.getField(field, bean)));
        List<Object> found = values.toList();
        if (found.isEmpty()) {
            // The field's owner is not a singleton bean, so read what its constructors set up.
            return levelOf(new Site(field.getDeclaringClass(), "<init>"), seen);
        }
        return found.stream()
                .filter(TransactionDefinition.class::isInstance)
                .map(TransactionDefinition.class::cast)
                .filter(each -> each.getPropagationBehavior() != TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                .mapToInt(TransactionDefinition::getIsolationLevel)
                .max()
                .orElse(TransactionDefinition.ISOLATION_DEFAULT);
    }

    private final class Reader extends ClassVisitor {

        private final Site site;
        private final Set<Site> seen;
        private int level = TransactionDefinition.ISOLATION_DEFAULT;

        Reader(Site site, Set<Site> seen) {
            super(SpringAsmInfo.ASM_VERSION);
            this.site = site;
            this.seen = seen;
        }

        @Override
        public @Nullable MethodVisitor visitMethod(
                int access, String name, String descriptor, @Nullable String signature, String @Nullable [] thrown) {
            return name.equals(site.method()) ? new Instructions() : null;
        }

        private Class<?> load(String internalName) {
            return ClassUtils.resolveClassName(
                    internalName.replace('/', '.'), site.type().getClassLoader());
        }

        private final class Instructions extends MethodVisitor {

            /** The isolation level that the last instruction pushed, in case the next one passes it to a setter. */
            private int operand = TransactionDefinition.ISOLATION_SERIALIZABLE;

            Instructions() {
                super(SpringAsmInfo.ASM_VERSION);
            }

            @Override
            public void visitInsn(int opcode) {
                boolean constant = opcode >= Opcodes.ICONST_M1 && opcode <= Opcodes.ICONST_4;
                operand = constant ? opcode - Opcodes.ICONST_0 : TransactionDefinition.ISOLATION_SERIALIZABLE;
            }

            @Override
            public void visitIntInsn(int opcode, int value) {
                operand = value;
            }

            @Override
            public void visitVarInsn(int opcode, int variable) {
                operand = TransactionDefinition.ISOLATION_SERIALIZABLE;
            }

            @Override
            public void visitLdcInsn(Object constant) {
                operand = levelNamed(constant.toString());
            }

            @Override
            public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
                operand = levelNamed(name);
                boolean read = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
                if (read && descriptor.startsWith("L" + SPRING_TX) && !owner.startsWith(SPRING_TX)) {
                    Field field = ReflectionUtils.findField(load(owner), name);
                    level = field == null ? level : Math.max(level, levelIn(field, seen));
                }
            }

            @Override
            public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
                if (name.startsWith("setIsolationLevel")) {
                    level = Math.max(level, operand);
                } else if (descriptor.contains("L" + SPRING_TX) && !owner.startsWith(SPRING_TX)) {
                    // It makes a template, or sets one up.
                    level = Math.max(level, levelOf(new Site(load(owner), name), seen));
                }
                // Isolation.value() gives the level of the constant before it.
                operand = owner.startsWith(SPRING_TX) ? operand : TransactionDefinition.ISOLATION_SERIALIZABLE;
            }

            private static int levelNamed(String name) {
                return Stream.of(Isolation.values())
                        .filter(each -> name.equals(each.name()) || name.equals("ISOLATION_" + each.name()))
                        .mapToInt(Isolation::value)
                        .findFirst()
                        .orElse(TransactionDefinition.ISOLATION_SERIALIZABLE);
            }
        }
    }
}
