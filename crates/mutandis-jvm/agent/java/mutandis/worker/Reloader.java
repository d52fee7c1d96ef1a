package mutandis.worker;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.function.Consumer;

/** Loads the project's own classes anew, and shares the libraries, which stay warm. */
final class Reloader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final List<String> projectPath;

    @SuppressWarnings("unchecked")
    Reloader(List<String> projectPath, boolean hasModules) throws MalformedURLException, ReflectiveOperationException {
        super(urls(projectPath), ClassLoader.getSystemClassLoader());
        this.projectPath = projectPath;
        if (hasModules) {
            ((Consumer<Reloader>) Runners.make("mutandis.worker.Twins", Reloader.class.getClassLoader())).accept(this);
        }
    }

    boolean holds(URI module) {
        return "file".equals(module.getScheme()) && projectPath.contains(new File(module).getPath());
    }

    /** Since Java 9, this overrides the method by which a named module finds its own classes. */
    protected Class<?> findClass(String module, String name) {
        try {
            return loadsAnew(name) ? loadClass(name) : null;
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }

    /** The same for its resources. */
    protected URL findResource(String module, String name) {
        return findResource(name);
    }

    private static URL[] urls(List<String> paths) throws MalformedURLException {
        URL[] urls = new URL[paths.size()];
        for (int at = 0; at < urls.length; at++) {
            urls[at] = new File(paths.get(at)).toURI().toURL();
        }
        return urls;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            return loadsAnew(name) ? findClass(name) : getParent().loadClass(name);
        }
    }

    boolean loadsAnew(String name) {
        boolean isShared = name.startsWith("java.") || name.startsWith("__mutandis.");
        return !isShared && findResource(name.replace('.', '/').concat(".class")) != null;
    }

    /** Whether the project provides a service whose name starts so. A jar of the project may provide any. */
    boolean offersServices(String prefix) {
        for (String path : projectPath) {
            String[] services = new File(path, "META-INF/services").list((folder, name) -> name.startsWith(prefix));
            if (new File(path).isFile() || services != null && services.length > 0) {
                return true;
            }
        }
        return false;
    }

    /** The parent sees the same resources, so they would be listed twice. */
    @Override
    public Enumeration<URL> findResources(String name) {
        return Collections.emptyEnumeration();
    }
}
