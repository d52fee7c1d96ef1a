package mutandis.worker;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;

/** Loads the project's own classes anew, and shares the libraries, which stay warm. */
final class Reloader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final List<String> projectPath;

    Reloader(List<String> projectPath) throws MalformedURLException {
        super(urls(projectPath), ClassLoader.getSystemClassLoader());
        this.projectPath = projectPath;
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
