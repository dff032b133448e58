package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The packages, with their subpackages, whose classes a stored result may name.
 *
 * @param own those that hold the application's code
 * @param others those listed in the settings. They are allowed, but their parent packages never are.
 */
record AllowedPackages(List<String> own, List<String> others) {

    /** Prefixes that unrelated projects share, such as io.github, com.cn and org.apache. */
    private static final Pattern SHARED = Pattern.compile("\\w*|\\w+\\.(github|gitlab|gitee|bitbucket|sf|sourceforge"
            + "|com?|cn|org|net|gov|edu|ac|apache|eclipse|springframework|google|alibaba|sun|oracle)");

    /**
     * Adds the packages of an operation's class and declared type. Where these and the application's are siblings, as
     * the modules of one product are, it also adds the parent that they share.
     */
    AllowedPackages with(Class<?> owner, DeclaredType declared) {
        Set<String> found = new LinkedHashSet<>(own);
        Stream.concat(Stream.of(owner), declared.classes())
                .filter(type -> !ShapeRegistry.isJdk(type) && !LibraryShapes.isKnown(type.getName()))
                .forEach(type -> found.add(type.getPackageName()));
        List<String> all = new ArrayList<>(found);
        for (String anchor :
                Stream.concat(own.stream(), Stream.of(owner.getPackageName())).toList()) {
            found.stream()
                    .map(other -> commonParent(anchor, other))
                    .filter(parent -> !SHARED.matcher(parent).matches())
                    .forEach(all::add);
        }
        return new AllowedPackages(all.stream().distinct().toList(), others);
    }

    boolean include(String className) {
        return Stream.concat(own.stream(), others.stream())
                .anyMatch(name -> name.isEmpty() ? !className.contains(".") : className.startsWith(name + "."));
    }

    private static String commonParent(String one, String other) {
        String parent = one;
        while (!parent.isEmpty() && !(other + ".").startsWith(parent + ".")) {
            parent = parent.substring(0, Math.max(0, parent.lastIndexOf('.')));
        }
        return parent;
    }
}
