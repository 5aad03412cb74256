package poolchaos.reader;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import javax.sql.DataSource;
import org.json.JSONArray;
import org.json.JSONObject;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.PropertyValues;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySources;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.validation.DataBinder;

/** What the application's pools hold. */
final class Pools {
  /** The pools' getters for the database driver's properties. */
  private static final List<String> PROPERTIES =
      Arrays.asList(
          "getDataSourceProperties",
          "getConnectProperties",
          "getDbProperties",
          "getConnectionProperties",
          "getProperties");

  private final List<Object> classes;
  private final JSONObject described = new JSONObject();

  Pools(JSONArray classes) {
    this.classes = classes.toList();
  }

  /** By name: those that Spring made, and those of {@code bind}. */
  JSONObject describe(ConfigurableApplicationContext context, JSONObject bind) throws Exception {
    context.getBeansOfType(DataSource.class).values().forEach(bean -> add("default", bean));
    for (String name : bind.keySet()) {
      Object pool =
          BeanUtils.instantiateClass(Class.forName(bind.getJSONObject(name).getString("class")));
      for (Object prefix : bind.getJSONObject(name).getJSONArray("prefixes")) {
        bind(context.getEnvironment(), prefix.toString(), pool);
      }
      add(name, pool);
    }
    return described;
  }

  /** As a bean with ConfigurationProperties is. */
  private static void bind(ConfigurableEnvironment environment, String prefix, Object pool)
      throws Exception {
    if (ClassUtils.isPresent("org.springframework.boot.context.properties.bind.Binder", null)) {
      Binder.get(environment)
          .bind(
              prefix.replaceAll("[^A-Za-z0-9.]", "").toLowerCase(Locale.ROOT),
              Bindable.ofInstance(pool));
      return;
    }
    String old = "org.springframework.boot.bind.";
    DataBinder binder =
        (DataBinder)
            Class.forName(old + "RelaxedDataBinder")
                .getConstructor(Object.class, String.class)
                .newInstance(pool, prefix);
    binder.bind(
        (PropertyValues)
            Class.forName(old + "PropertySourcesPropertyValues")
                .getConstructor(PropertySources.class)
                .newInstance(environment.getPropertySources()));
    binder.close();
  }

  private void add(String name, Object source) {
    // These three are dynamic-datasource's.
    Object several = first(source, "getDataSources", "getCurrentDataSources");
    Object wrapped = first(source, "getRealDataSource");
    if (several instanceof Map) {
      ((Map<?, ?>) several).forEach((key, each) -> add(key.toString(), each));
    } else if (wrapped != null) {
      add(name, wrapped);
    } else {
      described.put(name, held(source));
    }
  }

  JSONObject held(Object pool) {
    Class<?> type = pool.getClass();
    while (type != null && !classes.contains(type.getName())) {
      type = type.getSuperclass();
    }
    if (type == null) {
      return new JSONObject().put("class", pool.getClass().getName());
    }
    JSONObject connection = new JSONObject();
    for (String getter : PROPERTIES) {
      Object properties = first(pool, getter);
      if (properties instanceof Properties) {
        ((Properties) properties)
            .forEach((key, value) -> connection.put(key.toString(), value.toString()));
      }
    }
    return new JSONObject()
        .put("class", type.getName())
        .put("url", first(pool, "getJdbcUrl", "getUrl"))
        .put("connection", connection)
        .put("settings", settings(type, pool))
        .put("defaults", settings(type, BeanUtils.instantiateClass(type)));
  }

  /**
   * Only getters of plain values that can also be set are called, since others may start the pool.
   */
  private static JSONObject settings(Class<?> type, Object pool) {
    Set<String> methods = new HashSet<>();
    Arrays.stream(type.getMethods()).forEach(method -> methods.add(method.getName()));
    JSONObject settings = new JSONObject();
    for (Method method : type.getMethods()) {
      String name = method.getName().replaceFirst("^(get|is)", "");
      Class<?> kind = method.getReturnType();
      boolean isText = kind == String.class || kind == Duration.class;
      if (method.getParameterCount() == 0
          && methods.contains("set" + name.replaceFirst("Duration$", ""))
          && (isText
              || ClassUtils.isPrimitiveOrWrapper(kind)
              || Collection.class.isAssignableFrom(kind))
          && !name.equals(method.getName())) {
        Object value = first(pool, method.getName());
        if (value instanceof Collection) {
          Collection<?> items = (Collection<?>) value;
          value = items.stream().allMatch(String.class::isInstance) ? new JSONArray(items) : null;
        }
        settings.put(
            Character.toLowerCase(name.charAt(0)) + name.substring(1),
            isText && value != null ? value.toString() : value);
      }
    }
    return settings;
  }

  /** What the first of these getters that the object has gives, or null. */
  private static Object first(Object target, String... getters) {
    for (String getter : getters) {
      Method method = ReflectionUtils.findMethod(target.getClass(), getter);
      if (method != null) {
        try {
          method.setAccessible(true);
          return method.invoke(target);
        } catch (ReflectiveOperationException unsupported) {
          return null; // Some getters exist only to satisfy DataSource, and throw.
        }
      }
    }
    return null;
  }
}
