package poolchaos.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Reaches libraries by name, so that one build of the driver serves every version of them. */
public final class Reflection {
  private Reflection() {}

  public static Object create(String className) throws Exception {
    try {
      Constructor<?> constructor = Class.forName(className).getDeclaredConstructor();
      // Adapters are private to their own packages.
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  public static Object create(String className, String parameterClass, Object argument)
      throws Exception {
    try {
      return Class.forName(className)
          .getConstructor(Class.forName(parameterClass))
          .newInstance(argument);
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  public static Object call(Object target, String method) throws Exception {
    return call(target, target.getClass().getMethod(method));
  }

  /** Throws what the method threw. */
  public static Object call(Object target, Method method, Object... arguments) throws Exception {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw cause(e);
    }
  }

  /** The value of a field, private or inherited; null if there is none. */
  public static Object field(Object target, String name) throws IllegalAccessException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name) && opens(field)) {
          return field.get(target);
        }
      }
    }
    return null;
  }

  /** Makes it accessible. False if its module forbids that. */
  public static boolean opens(Field field) {
    try {
      field.setAccessible(true);
      return true;
    } catch (RuntimeException forbidden) {
      return false;
    }
  }

  private static Exception cause(InvocationTargetException e) {
    if (e.getCause() instanceof Error) {
      throw (Error) e.getCause();
    }
    return (Exception) e.getCause();
  }
}
