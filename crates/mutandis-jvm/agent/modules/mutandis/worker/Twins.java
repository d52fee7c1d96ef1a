package mutandis.worker;

import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.lang.module.ResolvedModule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Gives a {@link Reloader} a twin of each of the project's modules, with all that the command line lets the original read and
 * show. It is compiled only for a JVM that has a module path.
 */
final class Twins implements Consumer<Reloader>, ModuleFinder {
    private final Map<String, ModuleReference> references = new HashMap<>();

    @Override
    public void accept(Reloader loader) {
        ModuleLayer boot = ModuleLayer.boot();
        for (ResolvedModule module : boot.configuration().modules()) {
            if (module.reference().location().filter(loader::holds).isPresent()) {
                references.put(module.name(), module.reference());
            }
        }
        Configuration twins = boot.configuration().resolve(this, ModuleFinder.of(), references.keySet());
        ModuleLayer.Controller controller = ModuleLayer.defineModules(twins, Collections.singletonList(boot), name -> loader);
        ModuleLayer layer = controller.layer();
        List<Module> others = new ArrayList<>(boot.modules());
        others.add(ClassLoader.getSystemClassLoader().getUnnamedModule());
        for (Module twin : layer.modules()) {
            Module original = boot.findModule(twin.getName()).get();
            for (Module other : others) {
                copyRights(controller, original, other, twin, other.isNamed() ? layer.findModule(other.getName()).get() : other);
                if (!other.isNamed()) {
                    copyRights(controller, original, other, twin, loader.getUnnamedModule());
                }
            }
        }
    }

    /** Lets {@code twin} stand to {@code target} as {@code original} stands to {@code other}. */
    private static void copyRights(ModuleLayer.Controller controller, Module original, Module other, Module twin, Module target) {
        if (original.canRead(other)) {
            controller.addReads(twin, target);
        }
        for (String name : twin.getPackages()) {
            if (original.isOpen(name, other)) {
                controller.addOpens(twin, name, target);
            } else if (original.isExported(name, other)) {
                controller.addExports(twin, name, target);
            }
        }
    }

    @Override
    public Optional<ModuleReference> find(String name) {
        return Optional.ofNullable(references.get(name));
    }

    @Override
    public Set<ModuleReference> findAll() {
        return new HashSet<>(references.values());
    }
}
