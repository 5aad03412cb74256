package poolchaos.reader;

import java.io.File;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Member;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Locale;
import org.json.JSONArray;
import org.json.JSONObject;

/** The keys that one release of Quarkus has for a JDBC pool. */
final class QuarkusKeys {
  private QuarkusKeys() {}

  /** Each with its default, or the empty text. It takes that release's jars. */
  static JSONObject in(JSONArray jars) throws Exception {
    URL[] path = new URL[jars.length()];
    for (int i = 0; i < path.length; i++) {
      path[i] = new File(jars.getString(i)).toURI().toURL();
    }
    JSONObject keys = new JSONObject();
    try (URLClassLoader loader = new URLClassLoader(path)) {
      Class<?> type =
          Class.forName("io.quarkus.agroal.runtime.DataSourceJdbcRuntimeConfig", false, loader);
      for (Member member : type.isInterface() ? type.getDeclaredMethods() : type.getFields()) {
        String key = member.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
        keys.put(key, defaultOf((AnnotatedElement) member));
      }
    }
    return keys;
  }

  private static Object defaultOf(AnnotatedElement member) throws Exception {
    for (Annotation annotation : member.getAnnotations()) {
      Class<?> kind = annotation.annotationType();
      if (kind.getSimpleName().equals("WithDefault")) {
        return kind.getMethod("value").invoke(annotation);
      }
      if (kind.getSimpleName().equals("ConfigItem")) {
        return kind.getMethod("defaultValue").invoke(annotation).toString().replaceAll("^<<.*", "");
      }
    }
    return "";
  }
}
